//! The methods that no `.lgc` operation reaches, on constants, which the builder folds. The others are executed.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Sign::{Signed, Unsigned};
use crate::ir::{Builder, FloatControls, Type, Value};

fn builder() -> Builder {
    Builder::new(FloatControls::default())
}

fn floats(b: &Builder, values: &[Value]) -> Vec<f64> {
    values.iter().map(|&value| b.as_float(value).unwrap()).collect()
}

#[test]
fn normalized_fields_round_and_clamp() {
    let mut b = builder();
    let channels = [-2.0, 0.25, -0.25, 1.0].map(|x| b.f32(x));
    let [unsigned, signed] = [Unsigned, Signed].map(|sign| b.pack_normalized(sign, &channels));
    assert_eq!([b.as_constant(unsigned), b.as_constant(signed)], [Some(0xff00_4000), Some(0x7fe0_2081)]);
    let packed = b.u32(0x7f81_0080);
    let unpacked = b.unpack_normalized(Signed, packed, 4);
    assert_eq!(floats(&b, &unpacked), [-1.0, 0.0, -1.0, 1.0]);
    let packed = b.u32(0xffff_0000);
    let unpacked = b.unpack_normalized(Unsigned, packed, 2);
    assert_eq!(floats(&b, &unpacked), [0.0, 1.0]);
}

#[test]
fn halves_pack_low_first() {
    let mut b = builder();
    let pair = [1.0, -2.5].map(|x| b.f32(x));
    let packed = b.pack_half(pair);
    assert_eq!(b.as_constant(packed), Some(0xc100_3c00));
    assert_eq!(b.unpack_half(packed), pair);
}

#[test]
fn common_functions_follow_glsl() {
    let mut b = builder();
    let [x, infinity, zero, three, four, half_turn] = [-2.75, f32::INFINITY, 0.0, 3.0, 4.0, 180.0].map(|x| b.f32(x));
    let parts = [b.modf(x), b.modf(infinity)].concat();
    assert_eq!(floats(&b, &parts), [-0.75, -2.0, 0.0, f64::INFINITY]);
    let results = [
        b.step(zero, x),
        b.step(x, x),
        b.distance(&[three, zero], &[zero, four]),
        b.length(&[x]),
        b.radians(half_turn),
    ];
    assert_eq!(floats(&b, &results), [0.0, 1.0, 5.0, 2.75, std::f32::consts::PI.into()]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn wide_products_and_bit_searches_match_the_host(x: u64, y: u64, size in 0..4usize, shift in 0..64u32) {
        let (mut b, ty) = (builder(), [Type::I8, Type::I16, Type::I32, Type::I64][size]);
        let (x, y) = (x >> shift & ty.mask(), y & ty.mask());
        let [first, second] = [x, y].map(|bits| b.constant(ty, bits));
        let products = [u128::from(x) * u128::from(y), (i128::from(ty.signed(x)) * i128::from(ty.signed(y))) as u128];
        for (sign, product) in [Unsigned, Signed].into_iter().zip(products) {
            let halves = b.mul_extended(sign, first, second).map(|half| b.as_constant(half));
            prop_assert_eq!(halves, [product, product >> ty.bits()].map(|half| Some(half as u64 & ty.mask())));
        }
        let found = [b.find_lsb(first), b.find_msb(Unsigned, first)].map(|position| b.as_constant(position));
        let expected = x.checked_ilog2().map_or([u32::MAX; 2], |highest| [x.trailing_zeros(), highest]);
        prop_assert_eq!(found, expected.map(|position| Some(position.into())));
    }
}
