//! Arithmetic operations, on operands that the compiler cannot see.

use lgc9_tests::Gpu;

use super::module::{Module, kind};

/// Each thread gets one row of operands, as `%a` to `%d` and as the floats `%x` to `%w`, and must give `%r`.
fn check(code: &str, rows: &[[u32; 4]], expected: impl Fn([u32; 4]) -> u32) {
    let mut module = Module::compute(6, [rows.len() as u32, 1, 1]).handle("t0", kind::STRUCTURED, 16);
    module = module.code("%row = call %.ResRet.i32 @.rawBufferLoad.i32(i32 139, H %t0, i32 %id, i32 0, i8 15, i32 4)");
    for (field, (int, float)) in "abcd".chars().zip("xyzw".chars()).enumerate() {
        module = module
            .code(&format!("%{int} = extractvalue %.ResRet.i32 %row, {field}\n%{float} = bitcast i32 %{int} to float"));
    }
    let bind = |gpu: &mut Gpu| _ = gpu.bind_buffer(1, rows.as_flattened());
    println!("{code}");
    module.code(code).expect(&["%r"], bind, &Vec::from_iter(rows.iter().copied().map(expected)));
}

const INTEGERS: [[u32; 4]; 6] = [
    [0, 0, 5, 9],
    [8, 4, 0x1234_5f78, 0xffff_ffff],
    [0x1000_0000, 3, 0x8000_0000, 1],
    [0xffff_ffff, 0xffff_fffe, 0x8765_4321, 0x0f0f_0f0f],
    [0xff00_fe14, 28, 0xa000_0001, 7],
    [0x0080_0021, 0x7f81_01ff, 300, 0xffff_ff00],
];

#[test]
fn bits_are_counted_from_the_top() {
    let or_none = |count: u32, bits: u32| if count == bits { u32::MAX } else { count };
    check("%r = call i32 @.unaryBits.i32(i32 32, i32 %a)", &INTEGERS, |[a, ..]| or_none(a.trailing_zeros(), 32));
    check("%r = call i32 @.unaryBits.i32(i32 33, i32 %a)", &INTEGERS, |[a, ..]| or_none(a.leading_zeros(), 32));
    check("%r = call i32 @.unaryBits.i32(i32 34, i32 %a)", &INTEGERS, |[a, ..]| {
        or_none(a.leading_zeros().max(a.leading_ones()), 32)
    });
    let wide = "%wide = zext i32 %a to i64\n%r = call i32 @.unaryBits.i64(i32 33, i64 %wide)";
    check(wide, &INTEGERS, |[a, ..]| or_none(u64::from(a).leading_zeros(), 64));
}

#[test]
fn bit_fields_take_their_width_first() {
    let mask = |width: u32| (1u32 << (width & 31)) - 1;
    check("%r = call i32 @.tertiary.i32(i32 52, i32 %a, i32 %b, i32 %c)", &INTEGERS, |[a, b, c, _]| {
        c >> (b & 31) & mask(a)
    });
    check("%r = call i32 @.tertiary.i32(i32 51, i32 %a, i32 %b, i32 %c)", &INTEGERS, |[a, b, c, _]| {
        let (field, spare) = (c as i32 >> (b & 31), 32 - (a & 31));
        field.checked_shl(spare).map_or(0, |top| (top >> spare) as u32)
    });
    check("%r = call i32 @.quaternary.i32(i32 53, i32 %a, i32 %b, i32 %c, i32 %d)", &INTEGERS, |[a, b, c, d]| {
        let field = mask(a) << (b & 31);
        c << (b & 31) & field | d & !field
    });
}

#[test]
fn operations_with_two_results_keep_their_order() {
    let field = |opcode, field| {
        format!(
            "%two = call %.twoi32 @.binaryWithTwoOuts.i32(i32 {opcode}, i32 %a, i32 %b)\n%r = extractvalue %.twoi32 %two, {field}"
        )
    };
    check(&field(41, 0), &INTEGERS, |[a, b, ..]| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32);
    check(&field(42, 1), &INTEGERS, |[a, b, ..]| a.wrapping_mul(b));
    check(&field(43, 1), &INTEGERS, |[a, b, ..]| a.checked_rem(b).unwrap_or(u32::MAX));
    let borrow = "%two = call %.i32c @.binaryWithCarryOrBorrow.i32(i32 45, i32 %a, i32 %b)
        %borrow = extractvalue %.i32c %two, 1
        %r = zext i1 %borrow to i32";
    check(borrow, &INTEGERS, |[a, b, ..]| (a < b).into());
}

#[test]
fn packed_bytes() {
    let pairs = |a: u32, b: u32| a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    check("%r = call i32 @.tertiary.i32(i32 50, i32 %a, i32 %b, i32 %c)", &INTEGERS, |[a, b, c, _]| {
        pairs(a, b).filter(|pair| pair.0 != 0).fold(c, |sum, (a, b)| sum + u32::from(a.abs_diff(b)))
    });
    check("%r = call i32 @.dot4AddPacked.i32(i32 163, i32 %c, i32 %a, i32 %b)", &INTEGERS, |[a, b, c, _]| {
        pairs(a, b).fold(c, |sum, (a, b)| sum.wrapping_add_signed(i32::from(a as i8) * i32::from(b as i8)))
    });
    check("%r = call i32 @.pack4x8.i32(i32 220, i8 2, i32 %a, i32 %b, i32 %c, i32 %d)", &INTEGERS, |row| {
        u32::from_le_bytes(row.map(|x| (x as i32).clamp(-128, 127) as u8))
    });
    let unpack = "%four = call %.fouri32 @.unpack4x8.i32(i32 219, i8 1, i32 %a)\n%r = extractvalue %.fouri32 %four, 1";
    check(unpack, &INTEGERS, |[a, ..]| (a >> 8) as i8 as u32);
}

#[test]
fn floats() {
    let rows = [[4.0, -2.5, 0.5, 8.0], [0.25, 3.5, -1.0, 2.0], [1.0, -0.75, 6.0, 0.0]].map(|row| row.map(f32::to_bits));
    let float = |call: &str, expected: fn([f32; 4]) -> f32| {
        let code = format!("%float = call float @.{call}\n%r = bitcast float %float to i32");
        check(&code, &rows, |row| expected(row.map(f32::from_bits)).to_bits());
    };
    float("unary.f32(i32 21, float %z)", |[_, _, z, _]| z.exp2());
    float("unary.f32(i32 23, float %x)", |[x, ..]| x.log2());
    float("unary.f32(i32 25, float %x)", |[x, ..]| 1.0 / x.sqrt());
    float("unary.f32(i32 22, float %y)", |[_, y, ..]| y - y.floor());
    float("unary.f32(i32 26, float %y)", |[_, y, ..]| y.round_ties_even());
    float("unary.f32(i32 27, float %y)", |[_, y, ..]| y.floor());
    float("tertiary.f32(i32 46, float %x, float %y, float %z)", |[x, y, z, _]| x * y + z);
    float("dot2.f32(i32 54, float %x, float %y, float %z, float %w)", |[x, y, z, w]| x * z + y * w);
}

#[test]
fn halves_round_toward_zero_and_doubles_split_low_first() {
    let rows = [[1.9999f32.to_bits(), 0xc100, 0, 0], [70000f32.to_bits(), 0x7777_3c00, 0, 0]];
    check(
        "%r = call i32 @.legacyF32ToF16(i32 130, float %x)",
        &rows,
        |[a, ..]| if a == rows[0][0] { 0x3fff } else { 0x7bff },
    );
    let widen = "%float = call float @.legacyF16ToF32(i32 131, i32 %b)\n%r = fptosi float %float to i32";
    check(widen, &rows, |[_, b, ..]| if b == 0xc100 { -2i32 as u32 } else { 1 });
    let double = "%double = call double @.makeDouble.f64(i32 101, i32 %b, i32 %a)
        %twice = fadd fast double %double, %double
        %halves = call %.splitdouble @.splitDouble.f64(i32 102, double %twice)
        %r = extractvalue %.splitdouble %halves, 1";
    check(double, &rows, |[a, ..]| a + (1 << 20));
}

#[test]
fn fast_arithmetic_keeps_nan_and_infinity() {
    let rows = [f32::INFINITY, f32::NAN, 1.0].map(|x| [x.to_bits(), 0, 0, 0]);
    let code = "%zero = fsub fast float %x, %x\n%nan = call i1 @.isSpecialFloat.f32(i32 8, float %zero)\n%r = zext i1 %nan to i32";
    check(code, &rows, |[a, ..]| (!f32::from_bits(a).is_finite()).into());
}
