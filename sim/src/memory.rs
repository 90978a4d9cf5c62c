//! The GPU's address space: allocations with unmapped gaps between them.

use crate::error::Trap;
use crate::{Buffer, Error, FaultKind, Result};

/// Where buffers start. The high half is not zero, so that an address cut to 32 bits faults.
const BUFFER_HEAP_ADDRESS: u64 = 0x7f_fff0_0000;
const GAP_BYTES: u64 = 1 << 16;
const MAX_ALLOCATION_BYTES: u64 = 1 << 30;

struct Region {
    address: u64,
    bytes: Vec<u8>,
    name: &'static str,
    /// It is the driver's, and lasts for one dispatch or draw.
    transient: bool,
}

/// Regions are sorted by address.
#[derive(Default)]
pub(crate) struct Memory {
    regions: Vec<Region>,
}

impl Memory {
    /// Allocates zeros. Compilers widen aligned loads, so the mapping is padded to the widest.
    pub fn allocate(&mut self, size_bytes: u64) -> Result<Buffer> {
        if size_bytes > MAX_ALLOCATION_BYTES {
            return Err(Error::Usage(format!("{size_bytes} bytes is over the limit of {MAX_ALLOCATION_BYTES}")));
        }
        let end = self.regions.last().map_or(0, |last| last.address + last.bytes.len() as u64);
        let address = end.max(BUFFER_HEAP_ADDRESS).next_multiple_of(GAP_BYTES) + GAP_BYTES;
        let bytes = vec![0; size_bytes.next_multiple_of(16) as usize];
        self.regions.push(Region { address, bytes, name: "a buffer or image", transient: false });
        Ok(Buffer { address, size_bytes })
    }

    /// Maps memory of the driver's, in place of any that starts at the same address.
    pub fn map(&mut self, address: u64, bytes: Vec<u8>, name: &'static str) {
        let region = Region { address, bytes, name, transient: true };
        match self.regions.binary_search_by_key(&address, |region| region.address) {
            Ok(index) => self.regions[index] = region,
            Err(index) => self.regions.insert(index, region),
        }
    }

    pub fn unmap_transient(&mut self) {
        self.regions.retain(|region| !region.transient);
    }

    /// Memory that a shader reads or writes.
    #[inline]
    pub fn access(&mut self, address: u64, size_bytes: usize) -> Result<&mut [u8], Trap> {
        match self.locate(address, size_bytes) {
            Some((index, range)) if range.end <= self.regions[index].bytes.len() => {
                Ok(&mut self.regions[index].bytes[range])
            }
            below => Err(self.unmapped(address, below.map(|(index, _)| index))),
        }
    }

    #[cold]
    fn unmapped(&self, address: u64, below: Option<usize>) -> Trap {
        const NEAR_BYTES: u64 = 1 << 22;
        let near = below.map(|index| &self.regions[index]).filter(|region| address - region.address < NEAR_BYTES);
        let hint = near.map_or_else(String::new, |Region { address: start, bytes, name, .. }| {
            format!(": it is at offset {} of {name}, which has {} bytes", address - start, bytes.len())
        });
        FaultKind::Memory.because(format!("address {address:#x} is not mapped{hint}"))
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
