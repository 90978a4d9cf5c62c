//! Whatever is stripped, forwarded and packed, each stage must read what the stage before it wrote.

mod model;
mod shaders;

use lgc::ApiStage;
use lgc9_sim::{Draw, Topology};
use lgc9_tests::on_each_backend;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use self::model::{VERTICES, chains, ids, value_read};
use self::shaders::{WIDTH, pipeline, shown_at};

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(9), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn every_read_varying_arrives(chain in chains()) {
        let mut expected = vec![u32::MAX; shown_at(chain.len(), 0, 0)];
        for (at, stage) in chain.iter().enumerate() {
            for (index, &read) in stage.reads.iter().enumerate().filter(|(_, read)| read.shown) {
                ids(&chain, at).into_iter().for_each(|id| expected[shown_at(at, id, index)] = value_read(&chain, at, read, id));
            }
        }
        let topology = match chain[1].stage {
            ApiStage::TessControl => Topology::PatchList,
            ApiStage::Geometry => Topology::LineList,
            _ => Topology::PointList,
        };
        on_each_backend(|gpu| {
            let (loaded, shown) = (gpu.compile(&pipeline(&chain)), gpu.bind_buffer(0, &vec![u32::MAX; expected.len()]));
            gpu.draw(&loaded, &Draw { topology, count: VERTICES, framebuffer_size: [WIDTH, 1], ..Draw::default() });
            let mismatch = gpu.dwords(shown).into_iter().zip(&expected).enumerate().find(|(_, (actual, expected))| actual != *expected);
            assert_eq!(mismatch, None, "(dword, (actual, expected))");
        });
    }
}
