//! What the waves on one of GFX9's compute units share.

use crate::{Bytes, Dwords};

pub const SIMDS: u32 = 4;
/// One workgroup can have all of it.
pub const LDS: Bytes = Bytes(64 << 10);
/// LDS is allocated in these units.
pub const LDS_GRANULE: Dwords = Dwords(128);

/// How many groups fit that use so much LDS each. `None` if they use none.
pub fn groups_in_lds(each: Bytes) -> Option<u32> {
    LDS.0.checked_div(each.align_to(LDS_GRANULE.bytes()).0)
}
