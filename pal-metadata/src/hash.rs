//! The hashes that name shaders and pipelines, for where the client gives none.
//!
//! They are not optional: PAL takes a shader whose hash is zero for one that is absent, and programs nothing for it.

use std::hash::{Hash, Hasher};

use twox_hash::XxHash3_128;

use crate::{Hash128, PipelineElf};

/// `None` for zero, which is how a client gives no hash.
pub fn given_hash(hash: Hash128) -> Option<Hash128> {
    Some(hash).filter(|&hash| hash != [0; 2])
}

/// The same for equal values, within one release.
pub fn hash_of(value: &impl Hash) -> Hash128 {
    let mut bytes = Collected(Vec::with_capacity(USUAL_BYTES));
    value.hash(&mut bytes);
    bytes.digest()
}

/// Enough for most shaders.
const USUAL_BYTES: usize = 16 << 10;

/// One long input is hashed much more quickly than many short ones.
struct Collected(Vec<u8>);

impl Collected {
    fn digest(&self) -> Hash128 {
        let digest = XxHash3_128::oneshot(&self.0);
        [digest as u64, (digest >> u64::BITS) as u64]
    }
}

impl Hasher for Collected {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.digest()[0]
    }
}

impl PipelineElf {
    /// Gives a whole pipeline, and each of its shaders, a hash of its code unless it has one.
    pub fn derive_missing_hashes(&mut self) {
        let constants = self.data.iter().map(|data| &data.bytes);
        let code = Vec::from_iter(self.functions.iter().map(|function| &function.code).chain(constants));
        let pipeline = &mut self.metadata.pipeline;
        for (stage, shader) in &mut pipeline.shaders {
            if shader.api_shader_hash.and_then(given_hash).is_none() {
                shader.api_shader_hash = Some(hash_of(&(stage, &code)));
            }
        }
        if pipeline.internal_pipeline_hash.and_then(given_hash).is_none() {
            let shaders = Vec::from_iter(pipeline.shaders.values().map(|shader| shader.api_shader_hash));
            pipeline.internal_pipeline_hash = Some(hash_of(&(self.chip, shaders, code, &pipeline.registers.0)));
        }
    }
}
