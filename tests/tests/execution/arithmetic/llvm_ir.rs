//! The parts of LLVM IR that our IR lacks, which the reader must take apart.

use super::Source::{Bits, Range};
use super::integer::{COMPARISONS, INSTRUCTIONS, second_operand, signed, unsigned};
use super::*;

const I32: Shape = Shape { ty: Type::I32, rows: 1, columns: 1 };
const FOUR: Shape = Shape { rows: 4, ..I32 };
const INDEX: (Shape, Source) = (I32, Range(0.0, 4.0));

impl Batch {
    /// A function of two I32 that are small and not negative.
    fn program(&mut self, code: &str, oracle: fn(i128, i128) -> i128) {
        self.exact(code, I32, &[(I32, Range(0.0, 12.0)); 2], move |x| vec![oracle(x[0][0], x[1][0])]);
    }

    fn define(&mut self, text: &str) {
        self.definitions.insert(text.to_owned());
    }
}

#[test]
fn odd_integer_sizes_wrap_at_their_size() {
    let (mut batch, word) = (Batch::default(), scalar(Type::I64));
    for bits in [1, 5, 24, 43] {
        let comparisons = COMPARISONS.map(|(name, operation)| (format!("icmp {name}"), 1, operation));
        for (name, result_bits, operation) in
            INSTRUCTIONS.map(|(name, operation)| (name.to_owned(), bits, operation)).into_iter().chain(comparisons)
        {
            let code = format!(
                "%x = trunc i64 %a to i{bits}\n%y = trunc i64 %b to i{bits}\n%z = {name} i{bits} %x, %y\n%r = zext i{result_bits} %z to i64"
            );
            batch.exact(&code, word, &[(word, Bits), (word, second_operand(&name, bits))], move |x| {
                operation(bits, signed(x[0][0], bits), signed(x[1][0], bits))
                    .map(|z| unsigned(z, result_bits))
                    .into_iter()
                    .collect()
            });
        }
    }
    batch.check();
}

#[test]
fn vectors_and_wide_integers_are_strings_of_bits() {
    let mut batch = Batch::default();
    let join = |words: &[i128]| words.iter().rfold(0, |all, &word| all << 32 | unsigned(word, 32));
    type Operation = fn(i128) -> i128;
    let wide: [(&str, Operation); 6] = [
        ("%y = lshr i128 %x, 40", |x| (x as u128 >> 40) as i128),
        ("%y = ashr i128 %x, 71", |x| x >> 71),
        ("%y = shl i128 %x, 13", |x| x << 13),
        ("%y = xor i128 %x, -18446744073709551621", |x| x ^ -18446744073709551621),
        ("%n = trunc i128 %x to i70\n%y = sext i70 %n to i128", |x| signed(x, 70)),
        (
            "%n = trunc i128 %x to i48\n%v = bitcast i48 %n to <3 x i16>\n%e = extractelement <3 x i16> %v, i32 2\n%y = zext i16 %e to i128",
            |x| x >> 32 & 0xffff,
        ),
    ];
    for (code, operation) in wide {
        let code = format!("%x = bitcast <4 x i32> %a to i128\n{code}\n%r = bitcast i128 %y to <4 x i32>");
        batch.exact(&code, FOUR, &[(FOUR, Bits)], move |x| {
            [0, 32, 64, 96].map(|shift| operation(join(&x[0])) >> shift).to_vec()
        });
    }
    let signs = "%s = icmp slt <4 x i32> %a, zeroinitializer\n%m = bitcast <4 x i1> %s to i4\n%r = zext i4 %m to i32";
    batch.exact(signs, I32, &[(FOUR, Bits)], |x| {
        vec![x[0].iter().rfold(0, |mask, &word| mask << 1 | i128::from(word < 0))]
    });
    batch.exact("%r = bitcast i32 %a to <4 x i8>", vector(Type::I8, 4), &[(I32, Bits)], |x| {
        [0, 8, 16, 24].map(|shift| x[0][0] >> shift).to_vec()
    });
    batch.exact("%r = extractelement <4 x i32> %a, i32 %b", I32, &[(FOUR, Bits), INDEX], |x| {
        vec![x[0][x[1][0] as usize]]
    });
    batch.exact("%r = insertelement <4 x i32> %a, i32 7, i32 %b", FOUR, &[(FOUR, Bits), INDEX], |x| {
        (0..4).map(|index| if index == x[1][0] { 7 } else { x[0][index as usize] }).collect()
    });
    let shuffle = "%r = shufflevector <4 x i32> %a, <4 x i32> %b, <3 x i32> <i32 6, i32 0, i32 3>";
    batch.exact(shuffle, vector(Type::I32, 3), &[(FOUR, Bits); 2], |x| vec![x[1][2], x[0][0], x[0][3]]);
    batch.check();
}

#[test]
fn any_control_flow_is_imported() {
    let mut batch = Batch::default();
    batch.program(
        "switch i32 %a, label %other [i32 1, label %odd  i32 3, label %odd  i32 2, label %done  i32 4, label %done  i32 5, label %other]
        odd: br label %done
        other: %sum = add i32 %a, %b
          br label %done
        done: %r = phi i32 [100, %odd], [%b, %entry], [%b, %entry], [%sum, %other]",
        |a, b| match a {
            1 | 3 => 100,
            2 | 4 => b,
            _ => a + b,
        },
    );
    // The phis of a block all read before any is written.
    batch.program(
        "br label %loop
        loop: %x = phi i32 [1, %entry], [%r, %loop]
          %r = phi i32 [%b, %entry], [%x, %loop]
          %i = phi i32 [0, %entry], [%next, %loop]
          %next = add i32 %i, 1
          %more = icmp ult i32 %i, %a
          br i1 %more, label %loop, label %done
        unused: br label %done
        done:",
        |a, b| if a % 2 == 0 { b } else { 1 },
    );
    // A loop with two entries.
    batch.program(
        "%odd = trunc i32 %a to i1
          br i1 %odd, label %add, label %double
        add: %x = phi i32 [%b, %entry], [%r, %double]
          %added = add i32 %x, 3
          br label %double
        double: %y = phi i32 [%b, %entry], [%added, %add]
          %r = shl i32 %y, 1
          %more = icmp ult i32 %r, 50
          br i1 %more, label %add, label %done
        done:",
        |a, b| std::iter::successors(Some(2 * (b + a % 2 * 3)), |r| Some(2 * (r + 3))).find(|&r| r >= 50).unwrap(),
    );
    batch.define(
        "define internal {i32, <2 x i32>} @order(i32 %x, i32 %y) {
          %less = icmp slt i32 %x, %y
          br i1 %less, label %first, label %second
        first: %one = insertvalue {i32, <2 x i32>} {i32 0, <2 x i32> <i32 1, i32 2>}, i32 %x, 0
          ret {i32, <2 x i32>} %one
        second: %other = insertvalue {i32, <2 x i32>} {i32 0, <2 x i32> <i32 3, i32 40>}, i32 %y, 0
          ret {i32, <2 x i32>} %other
        }",
    );
    batch.program(
        "%p = call {i32, <2 x i32>} @order(i32 %a, i32 %b)
        %least = extractvalue {i32, <2 x i32>} %p, 0
        %q = call {i32, <2 x i32>} @order(i32 %least, i32 4)
        %pair = extractvalue {i32, <2 x i32>} %q, 1
        %tag = extractelement <2 x i32> %pair, i32 1
        %r = add i32 %least, %tag",
        |a, b| a.min(b) + if a.min(b) < 4 { 2 } else { 40 },
    );
    batch.check();
}

#[test]
fn memory_has_amdgpus_layout() {
    let mut batch = Batch::default();
    batch.define("@table = addrspace(4) constant [2 x {i8, <3 x i16>}] [{i8, <3 x i16>} {i8 1, <3 x i16> <i16 2, i16 3, i16 4>}, {i8, <3 x i16>} {i8 5, <3 x i16> <i16 6, i16 7, i16 8>}]");
    batch.program(
        "%row = and i32 %a, 1
        %column = urem i32 %b, 3
        %p = getelementptr [2 x {i8, <3 x i16>}], ptr addrspace(4) @table, i32 0, i32 %row, i32 1, i32 %column
        %x = load i16, ptr addrspace(4) %p
        %y = load i8, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i32 16)
        %wide = zext i8 %y to i16
        %sum = add i16 %x, %wide
        %r = zext i16 %sum to i32",
        |a, b| 2 + a % 2 * 4 + b % 3 + 5,
    );
    batch.define("@counter = addrspace(5) global [2 x i32] [i32 10, i32 20]");
    batch.program(
        "%slot = alloca i32, addrspace(5)
        store i32 %b, ptr addrspace(5) %slot
        %odd = trunc i32 %a to i1
        %p = select i1 %odd, ptr addrspace(5) %slot, ptr addrspace(5) getelementptr (i32, ptr addrspace(5) @counter, i32 1)
        %r = load i32, ptr addrspace(5) %p",
        |a, b| if a % 2 == 1 { b } else { 20 },
    );
    batch.program(
        "%from = alloca [16 x i8], align 4, addrspace(5)
        %to = alloca [16 x i8], align 4, addrspace(5)
        call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %from, i8 3, i32 16, i1 false)
        call void @llvm.memset.p5.i32(ptr addrspace(5) %from, i8 9, i32 %a, i1 false)
        call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) align 4 %to, ptr addrspace(5) align 4 %from, i32 16, i1 false)
        %next = getelementptr i8, ptr addrspace(5) %to, i32 1
        call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %next, ptr addrspace(5) %to, i32 15, i1 false)
        %p = getelementptr i8, ptr addrspace(5) %next, i32 %b
        %x = load i8, ptr addrspace(5) %p
        %r = zext i8 %x to i32",
        |a, b| if b < a { 9 } else { 3 },
    );
    batch.define("declare i64 @lgc.create.buffer.ptrdiff.i64(...)");
    batch.program(
        "%array = alloca [12 x [3 x i32]], addrspace(5)
        %p = getelementptr [3 x i32], ptr addrspace(5) %array, i32 %a
        %q = getelementptr [3 x i32], ptr addrspace(5) %array, i32 %b
        %d = call i64 (...) @lgc.create.buffer.ptrdiff.i64([3 x i32] addrspace(5)* %p, [3 x i32] addrspace(5)* %q)
        %r = trunc i64 %d to i32",
        |a, b| a - b,
    );
    batch.check();
}
