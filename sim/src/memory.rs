//! The GPU's address space: allocations with unmapped gaps between them.

use crate::{Buffer, Error, Result};

/// Where buffers start. The high half is not zero, so that an address cut to 32 bits faults.
const BUFFER_HEAP_ADDRESS: u64 = 0x7f_fff0_0000;
const GAP_BYTES: u64 = 1 << 16;
const MAX_ALLOCATION_BYTES: u64 = 1 << 30;

struct Region {
    address: u64,
    bytes: Vec<u8>,
}

/// Regions are sorted by address.
#[derive(Default)]
pub(crate) struct Memory {
    regions: Vec<Region>,
}

impl Memory {
    /// Allocates zeros. Hardware reads whole dwords, so the mapping is padded to one.
    pub fn allocate(&mut self, size_bytes: u64) -> Result<Buffer> {
        if size_bytes > MAX_ALLOCATION_BYTES {
            return Err(Error::Usage(format!("{size_bytes} bytes is over the limit of {MAX_ALLOCATION_BYTES}")));
        }
        let end = self.regions.last().map_or(0, |last| last.address + last.bytes.len() as u64);
        let address = end.max(BUFFER_HEAP_ADDRESS).next_multiple_of(GAP_BYTES) + GAP_BYTES;
        self.regions.push(Region { address, bytes: vec![0; size_bytes.next_multiple_of(4) as usize] });
        Ok(Buffer { address, size_bytes })
    }

    fn locate(&self, address: u64, size_bytes: usize) -> Option<(usize, std::ops::Range<usize>)> {
        let index = self.regions.partition_point(|region| region.address <= address).checked_sub(1)?;
        let start = usize::try_from(address - self.regions[index].address).ok()?;
        Some((index, start..start.checked_add(size_bytes)?))
    }

    pub fn get(&self, address: u64, size_bytes: usize) -> Option<&[u8]> {
        let (index, range) = self.locate(address, size_bytes)?;
        self.regions[index].bytes.get(range)
    }

    pub fn get_mut(&mut self, address: u64, size_bytes: usize) -> Option<&mut [u8]> {
        let (index, range) = self.locate(address, size_bytes)?;
        self.regions[index].bytes.get_mut(range)
    }
}
