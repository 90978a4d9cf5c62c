//! The native back end on unstructured and irreducible control flow, with kills, helper lanes and spills.
//!
//! `GRAPHS=N` runs N graphs in each test.

mod model;
mod shaders;

use std::num::NonZeroU32;
use std::ops::Range;

use fastrand::Rng;
use lgc9::Backend;
use lgc9_sim::Draw;
use lgc9_tests::Gpu;

use self::model::{Graph, TABLE};
use self::shaders::{DWORDS_PER_INVOCATION, SIZE, pipeline};

fn check(seed: u64, graph: &Graph, is_fragment: bool, register_limit: Option<NonZeroU32>) {
    let mut rng = Rng::with_seed(seed);
    let (table, invocations): (Vec<u32>, _) = ((0..TABLE).map(|_| rng.u32(..)).collect(), SIZE[0] * SIZE[1]);
    let mut pipeline = pipeline(graph, is_fragment);
    for (_, options) in pipeline.state.shader_options.iter_mut() {
        (options.vgpr_limit, options.sgpr_limit) = (register_limit, register_limit);
    }
    println!("seed {seed}");
    let mut gpu = Gpu::new(Backend::Native);
    let loaded = gpu.compile(&pipeline);
    gpu.bind_buffer(0, &table);
    let results = gpu.bind_buffer(1, &vec![0; (invocations * DWORDS_PER_INVOCATION) as usize]);
    if is_fragment {
        gpu.draw(&loaded, &Draw { count: 3, framebuffer_size: SIZE, ..Draw::default() });
    } else {
        gpu.dispatch(&loaded, [1; 3]);
    }
    for (id, actual) in (0..).zip(gpu.dwords(results).chunks(DWORDS_PER_INVOCATION as usize)) {
        assert_eq!(actual[..2], graph.run(id, &table), "invocation {id} of {graph:?}");
    }
}

fn check_many(count: u64, variables: Range<usize>, is_fragment: bool, register_limit: u32) {
    for seed in 0..std::env::var("GRAPHS").map_or(count, |count| count.parse().unwrap()) {
        let mut rng = Rng::with_seed(seed);
        let variables = rng.usize(variables.clone());
        check(seed, &Graph::random(&mut rng, variables, is_fragment), is_fragment, NonZeroU32::new(register_limit));
    }
}

#[test]
fn any_control_flow_computes_what_each_invocation_would_alone() {
    check_many(200, 4..10, false, 0);
}

#[test]
fn helpers_and_killed_pixels_have_no_effects() {
    check_many(200, 4..10, true, 0);
}

#[test]
fn spilled_values_come_back() {
    check_many(20, 30..90, false, 24);
    check_many(20, 30..90, true, 24);
}

#[test]
fn branches_reach_across_any_amount_of_code() {
    use self::model::{Condition, End, Statement};
    let long = (0..12_000).map(|at| Statement::Mix { to: 1, x: 1, y: 3, constant: 0x1000 + at }).collect();
    let blocks = vec![
        (vec![], End::Branch(Condition::Bit(3, 2), [1, 2])),
        (long, End::Branch(Condition::Bit(1, 4), [1, 2])),
        (vec![], End::Return),
    ];
    check(0, &Graph { blocks, variables: 4, flags: 0 }, false, None);
}
