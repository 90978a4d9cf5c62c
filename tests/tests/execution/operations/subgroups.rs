//! Subgroup operations and derivatives, with some lanes switched off.

use lgc::ir::Type::{self, *};

use super::kernel::{Kernel, LANES, OfLane, SIDE, encode, noise};

const TYPES: [Type; 8] = [Bool, I8, I16, I32, I64, F16, F32, F64];
/// It lacks the first and last lanes, and one whole row of 16.
const SOME_LANES: u64 = 0x6ff5_0000_fb9f_f7e6;

fn is_active(lane: u32) -> bool {
    lane < LANES && SOME_LANES >> lane & 1 != 0
}

fn kernel() -> Kernel {
    let mut kernel = Kernel::compute();
    kernel.only_in(SOME_LANES);
    kernel
}

/// A lane's value. Floats are such that their sums and products are exact in any order.
fn value(ty: Type, lane: u32) -> u64 {
    match lane % 8 {
        _ if !ty.is_float() => noise(lane, 1) & ty.mask(),
        2 => ty.encode_float([2.0, 0.5][lane as usize / 8 % 2]),
        _ => ty.encode_float([1.0, -1.0][noise(lane, 1) as usize % 2]),
    }
}

/// An operation's number in the dialect, its identity, and what it does.
type Arithmetic = (u32, u64, Box<dyn Fn(u64, u64) -> u64>);

fn arithmetic(ty: Type) -> Vec<Arithmetic> {
    let float = |number, identity, op: fn(f64, f64) -> f64| -> Arithmetic {
        (
            number,
            ty.encode_float(identity),
            Box::new(move |a, b| ty.encode_float(op(ty.decode_float(a), ty.decode_float(b)))),
        )
    };
    let int = |number, identity, op: fn(Type, u64, u64) -> u64| -> Arithmetic {
        (number, identity, Box::new(move |a, b| op(ty, a, b) & ty.mask()))
    };
    let bitwise = [int(10, ty.mask(), |_, a, b| a & b), int(11, 0, |_, a, b| a | b), int(12, 0, |_, a, b| a ^ b)];
    match ty {
        Bool => bitwise.into(),
        F16 | F32 | F64 => vec![
            float(1, 0.0, |a, b| a + b),
            float(3, 1.0, |a, b| a * b),
            float(6, f64::INFINITY, f64::min),
            float(9, f64::NEG_INFINITY, f64::max),
        ],
        _ => [
            int(0, 0, |_, a, b| a.wrapping_add(b)),
            int(2, 1, |_, a, b| a.wrapping_mul(b)),
            int(4, ty.mask() >> 1, |ty, a, b| ty.signed(a).min(ty.signed(b)) as u64),
            int(5, ty.mask(), |_, a, b| a.min(b)),
            int(7, ty.sign_bit(), |ty, a, b| ty.signed(a).max(ty.signed(b)) as u64),
            int(8, 0, |_, a, b| a.max(b)),
        ]
        .into_iter()
        .chain(bitwise)
        .collect(),
    }
}

#[test]
fn reductions_and_scans() {
    for ty in TYPES {
        let mut k = kernel();
        let x = k.input(ty, |lane| vec![value(ty, lane)]);
        for (index, (op, identity, combine)) in arithmetic(ty).into_iter().enumerate() {
            // Every operation meets the whole wave, and the first of each type meets every cluster size.
            let clusters: &[u32] = if index == 0 { &[1, 2, 4, 8, 16, 32, 64] } else { &[4, 64] };
            for (kind, &cluster) in ["reduction", "inclusive", "exclusive"]
                .into_iter()
                .flat_map(|kind| clusters.iter().map(move |c| (kind, c)))
            {
                let result =
                    k.call(ty, 1, &format!("subgroup.clustered.{kind}"), format!("i32 {op}, {x}, i32 {cluster}"));
                k.expect(format!("{kind} {op} of {ty} in clusters of {cluster}"), &result, |lane| {
                    let first = lane - lane % cluster;
                    let end = match kind {
                        "reduction" => first + cluster,
                        "inclusive" => lane + 1,
                        _ => lane,
                    };
                    vec![
                        (first..end)
                            .filter(|&lane| is_active(lane))
                            .map(|lane| value(ty, lane))
                            .fold(identity, &combine),
                    ]
                });
            }
        }
        k.run();
    }
}

#[test]
fn moves_between_lanes() {
    fn chosen(lane: u32) -> u32 {
        noise(lane, 2) as u32 % LANES
    }
    let mut k = kernel();
    let [any, five, two] = [chosen as OfLane, |_| 5, |_| 2].map(|number| k.numbers(I32, |lane| [number(lane)]));
    let moves: [(&str, String, OfLane); 19] = [
        ("broadcast", ", i32 9".into(), |_| 9),
        ("broadcast", format!(", {five}"), |_| 5),
        ("broadcast.waterfall", format!(", {any}"), chosen),
        ("broadcast.first", String::new(), |_| SOME_LANES.trailing_zeros()),
        ("shuffle", format!(", {any}"), chosen),
        ("shuffle", ", i32 50".into(), |_| 50),
        ("shuffle.xor", ", i32 3".into(), |lane| lane ^ 3),
        ("shuffle.xor", ", i32 21".into(), |lane| lane ^ 21),
        ("shuffle.xor", ", i32 41".into(), |lane| lane ^ 41),
        ("shuffle.xor", format!(", {five}"), |lane| lane ^ 5),
        ("shuffle.up", format!(", {five}"), |lane| lane.wrapping_sub(5)),
        ("shuffle.down", ", i32 30".into(), |lane| lane + 30),
        ("quad.broadcast", ", i32 1".into(), |lane| lane & !3 | 1),
        ("quad.broadcast", format!(", {two}"), |lane| lane & !3 | 2),
        ("quad.swap.horizontal", String::new(), |lane| lane ^ 1),
        ("quad.swap.vertical", String::new(), |lane| lane ^ 2),
        ("quad.swap.diagonal", String::new(), |lane| lane ^ 3),
        ("swizzle.quad", ", <4 x i32> <i32 3, i32 3, i32 0, i32 1>".into(), |lane| {
            lane & !3 | [3, 3, 0, 1][lane as usize % 4]
        }),
        ("swizzle.mask", ", <3 x i32> <i32 27, i32 2, i32 9>".into(), |lane| lane & 32 | (lane & 27 | 2) ^ 9),
    ];
    for ty in TYPES {
        let bits = |lane: u32| -> Vec<u64> {
            (0..2)
                .map(|salt| {
                    if ty.is_float() {
                        ty.encode_float((lane + 64 * salt).into())
                    } else {
                        noise(lane, salt) & ty.mask()
                    }
                })
                .collect()
        };
        let x = k.input(ty, bits);
        for (name, operands, source) in &moves {
            let moved = k.call(ty, 2, &format!("subgroup.{name}"), format!("{x}{operands}"));
            k.expect(format!("{name}({ty}{operands})"), &moved, |lane| {
                if is_active(source(lane)) { bits(source(lane)) } else { vec![] }
            });
        }
        let uniform = k.input(ty, |_| bits(40));
        let written = k.call(ty, 2, "subgroup.write.invocation", format!("{x}, {uniform}, {five}"));
        k.expect(format!("write.invocation({ty})"), &written, |lane| bits(if lane == 5 { 40 } else { lane }));
    }
    k.run();
}

#[test]
fn votes_and_ballots() {
    let mut k = kernel();
    let size = k.call(I32, 1, "get.subgroup.size", "");
    k.expect_numbers("size", &size, |_| [LANES]);
    let elected = k.call(Bool, 1, "subgroup.elect", "");
    k.expect("elect", &elected, |lane| vec![(lane == SOME_LANES.trailing_zeros()).into()]);

    for lanes in [SOME_LANES, !SOME_LANES, 0x0123_4567_89ab_cdef] {
        let (holds, active) = (k.input(Bool, |lane| vec![lanes >> lane & 1]), lanes & SOME_LANES);
        for (name, expected) in
            [("all", active == SOME_LANES), ("any", active != 0), ("all.equal", [0, SOME_LANES].contains(&active))]
        {
            let vote = k.call(Bool, 1, &format!("subgroup.{name}"), format!("{holds}, i1 false"));
            k.expect(format!("{name} of {lanes:x}"), &vote, |_| vec![expected.into()]);
        }
        let ballot = k.call(I32, 4, "subgroup.ballot", &holds);
        k.expect(format!("ballot of {lanes:x}"), &ballot, |_| vec![active & I32.mask(), active >> 32, 0, 0]);
    }
    for (ty, odd_lane) in TYPES[1..].iter().flat_map(|&ty| [(ty, 0), (ty, 50)]) {
        let x = k.numbers(ty, |lane| [3, 4 + u32::from(lane == odd_lane)]);
        let vote = k.call(Bool, 1, "subgroup.all.equal", format!("{x}, i1 false"));
        k.expect(format!("all.equal of {ty} but for lane {odd_lane}"), &vote, |_| vec![(!is_active(odd_lane)).into()]);
    }

    const MASK: u64 = 0x1c01_ffff_8421_3570;
    let mask = k.input(I32, |_| vec![MASK & I32.mask(), MASK >> 32, 7, 7]);
    fn below(lane: u32) -> u32 {
        (MASK & ((1 << lane) - 1)).count_ones()
    }
    fn bit(lane: u32) -> u32 {
        (MASK >> lane) as u32 & 1
    }
    let mirrored = k.numbers(I32, |lane| [63 - lane]);
    let queries: [(&str, Type, String, OfLane); 8] = [
        ("inverse.ballot", Bool, mask.to_string(), bit),
        ("ballot.bit.extract", Bool, format!("{mask}, {mirrored}"), |lane| bit(63 - lane)),
        ("ballot.bit.count", I32, mask.to_string(), |_| MASK.count_ones()),
        ("ballot.inclusive.bit.count", I32, mask.to_string(), |lane| below(lane) + bit(lane)),
        ("ballot.exclusive.bit.count", I32, mask.to_string(), below),
        ("ballot.find.lsb", I32, mask.to_string(), |_| MASK.trailing_zeros()),
        ("ballot.find.msb", I32, mask.to_string(), |_| MASK.ilog2()),
        ("mbcnt", I32, format!("i64 {MASK}"), below),
    ];
    for (name, ty, operands, expected) in queries {
        let result = k.call(ty, 1, &format!("subgroup.{name}"), operands);
        k.expect_numbers(name, &result, |lane| [expected(lane)]);
    }
    k.run();
}

#[test]
fn derivatives_and_quads_see_helper_lanes() {
    let mut k = Kernel::with_helpers();
    let height = |lane: u32| (noise(lane, 3) % 100) as f64;
    for ty in [F16, F32] {
        let x = k.numbers(ty, |lane| [height(lane)]);
        for (step, across, fine) in [(1, SIDE, false), (1, SIDE, true), (SIDE, 1, false), (SIDE, 1, true)] {
            let change = k.call(ty, 1, "derivative", format!("{x}, i1 {}, i1 {fine}", step == SIDE));
            k.expect_numbers(format!("derivative of {ty} by {step}, fine {fine}"), &change, |lane| {
                let near = lane & !step & if fine { !0 } else { !across };
                [height(near + step) - height(near)]
            });
        }
        for (name, step) in [("horizontal", 1), ("vertical", SIDE), ("diagonal", SIDE + 1)] {
            let swapped = k.call(ty, 1, &format!("subgroup.quad.swap.{name}"), &x);
            k.expect(format!("{name} swap of {ty}"), &swapped, |lane| encode(ty, [height(lane ^ step)]));
        }
    }
    k.run();
}
