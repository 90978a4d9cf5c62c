//! The builder's folding, variables and clean-up must not change what a program computes.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::{ApiStage, Error};

const VARIABLES: usize = 4;
const STEPS: u32 = 12;
const OPS: [Binary; 9] = {
    use Binary::*;
    [IAdd, ISub, IMul, And, Or, Xor, Shl, LShr, UMin]
};

fn apply(op: Binary, x: u32, y: u32) -> u32 {
    match op {
        Binary::IAdd => x.wrapping_add(y),
        Binary::ISub => x.wrapping_sub(y),
        Binary::IMul => x.wrapping_mul(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Shl => x.wrapping_shl(y),
        Binary::LShr => x.wrapping_shr(y),
        _ => x.min(y),
    }
}

/// `target = left op right`, where a `right` past the variables is a small constant.
#[derive(Clone, Debug)]
struct Statement {
    target: usize,
    op: Binary,
    left: usize,
    right: usize,
}

/// After its statements, a block outputs a variable, and branches on whether another is odd. Any graph can result, so
/// a count of steps ends the run.
#[derive(Clone, Debug)]
struct Step {
    statements: Vec<Statement>,
    output: Option<usize>,
    tested: usize,
    targets: [usize; 2],
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    let statement = (0..VARIABLES, 0..OPS.len(), 0..VARIABLES, 0..VARIABLES + 5)
        .prop_map(|(target, op, left, right)| Statement { target, op: OPS[op], left, right });
    let step = (
        prop::collection::vec(statement, 0..4),
        prop::option::weighted(0.3, 0..VARIABLES),
        0..VARIABLES,
        [0..9usize, 0..9usize],
    )
        .prop_map(|(statements, output, tested, targets)| Step { statements, output, tested, targets });
    prop::collection::vec(step, 1..8)
}

fn expected(program: &[Step], input: u32) -> Vec<u32> {
    let (mut variables, mut outputs, mut at) = ([input, 1, 2, input], Vec::new(), 0);
    for _ in 0..STEPS {
        let Some(step) = program.get(at) else { break };
        for Statement { target, op, left, right } in &step.statements {
            let right = variables.get(*right).copied().unwrap_or_else(|| (right - VARIABLES) as u32);
            variables[*target] = apply(*op, variables[*left], right);
        }
        outputs.extend(step.output.map(|variable| variables[variable]));
        at = step.targets[variables[step.tested] as usize & 1];
    }
    outputs
}

fn varying() -> Varying {
    Varying::new(Io::new(Slot::Generic(0)))
}

fn build(program: &[Step]) -> Function {
    unfinished(program).finish()
}

fn unfinished(program: &[Step]) -> Builder {
    let mut b = Builder::new(FloatControls::default());
    let input = b.read_input(varying(), Type::I32);
    let [variables @ .., steps] = [input, b.u32(1), b.u32(2), input, b.u32(0)].map(|value| {
        let variable = b.variable(Type::I32);
        b.set(variable, value);
        variable
    });
    let blocks: Vec<Block> = (0..9).map(|_| b.new_block()).collect();
    b.jump(blocks[0]);
    for (index, step) in program.iter().enumerate() {
        let has_later_edge = program[index..].iter().any(|later| later.targets.contains(&index));
        if has_later_edge {
            b.enter_unordered(blocks[index])
        } else {
            b.enter(blocks[index])
        }
        for Statement { target, op, left, right } in &step.statements {
            let left = b.get(variables[*left]);
            let right = if *right < VARIABLES { b.get(variables[*right]) } else { b.u32((right - VARIABLES) as u32) };
            let result = b.binary(*op, left, right);
            b.set(variables[*target], result);
        }
        if let Some(variable) = step.output {
            let value = b.get(variables[variable]);
            b.write_output(varying(), value);
        }
        let count = b.get(steps);
        let count = b.iadd_imm(count, 1);
        b.set(steps, count);
        let (goes_on, more) = (b.compare_imm(Compare::ULt, count, STEPS.into()), b.new_block());
        b.branch(goes_on, more, blocks[8]);
        b.enter(more);
        let tested = b.get(variables[step.tested]);
        let is_odd = b.zext_or_trunc(tested, Type::Bool);
        b.branch(is_odd, blocks[step.targets[1]], blocks[step.targets[0]]);
    }
    b
}

fn run(function: &Function, input: u32) -> Vec<u32> {
    let mut values: Vec<u32> =
        function.insts().map(|(value, _)| function.as_constant(value).unwrap_or(0) as u32).collect();
    let (mut outputs, mut block, mut previous) = (Vec::new(), Block::ENTRY, Block::ENTRY);
    loop {
        let on_entry = values.clone();
        for value in function.values(block) {
            let operand = |index: usize| values[function.operands(value)[index].index()];
            values[value.index()] = match function.op(value) {
                Op::Phi => {
                    on_entry[function.operands(value)[function.predecessors(block).binary_search(&previous).unwrap()]
                        .index()]
                }
                Op::Input(_) => input,
                Op::Unary(Unary::Not) => !operand(0),
                Op::Binary(op) => apply(op, operand(0), operand(1)),
                Op::Compare(Compare::Ne) => (operand(0) != operand(1)).into(),
                Op::Compare(Compare::ULt) => (operand(0) < operand(1)).into(),
                Op::Output(_) => *outputs.push_mut(operand(2)),
                op => panic!("unexpected {op}"),
            };
        }
        previous = block;
        block = match *function.terminator(block) {
            Terminator::Jump(target) => target,
            Terminator::Branch(condition, targets) => targets[usize::from(values[condition.index()] == 0)],
            Terminator::Return => return outputs,
        };
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() })]

    #[test]
    fn building_and_rewriting_keep_the_outputs(program in programs(), input: u32) {
        let built = build(&program);
        let rewritten = built.rewrite::<Error>(|_, _, _| Ok(None)).unwrap();
        for function in [built, rewritten] {
            prop_assert_eq!(verify(&function, Phase::Api(ApiStage::Vertex)), Ok(()), "{}", function);
            prop_assert_eq!(run(&function, input), expected(&program, input), "{}", function);
        }
    }

    #[test]
    fn the_actions_are_the_inputs_and_outputs_of_each_block(program in programs()) {
        let function = build(&program);
        let is_io = |(_, inst): &(Value, &Inst)| matches!(inst.op, Op::Input(_) | Op::Output(_));
        prop_assert!(function.actions().eq(function.insts().filter(is_io)), "{}", function);
        for block in function.blocks() {
            prop_assert!(function.actions_in(block).eq(function.insts_in(block).filter(is_io)), "{}", function);
        }
    }

    #[test]
    fn what_a_thread_has_built_before_makes_no_difference(earlier in programs(), program in programs()) {
        let fresh = std::thread::scope(|scope| scope.spawn(|| build(&program)).join().unwrap());
        build(&earlier);
        prop_assert_eq!(&build(&program), &fresh);
        unfinished(&earlier).discard();
        prop_assert_eq!(&build(&program), &fresh);
    }
}

#[test]
fn equal_instructions_are_one_whatever_the_number_of_their_operands() {
    let mut b = Builder::new(FloatControls::default());
    let words: Vec<_> = (0..=16).map(|index| b.push(Op::Vgpr(index), Type::I32, &[])).collect();
    let lists: Vec<_> =
        (2..=16).flat_map(|count| [words[..count].to_vec(), [&words[..count - 1], &words[16..]].concat()]).collect();
    let vectors: Vec<_> = lists.iter().map(|list| b.vector(list)).collect();
    for (list, vector) in lists.iter().zip(vectors) {
        assert_eq!(b.operands(vector), list);
        assert_eq!(b.vector(list), vector);
    }
}

#[test]
fn values_are_still_reused_once_a_builder_outgrows_its_room() {
    let mut b = Builder::with_capacity(FloatControls::default(), 1);
    let constants: Vec<_> = (0..5000).map(|number| b.u32(number)).collect();
    for (number, constant) in (0..).zip(constants) {
        assert_eq!((b.u32(number), b.as_constant(constant)), (constant, Some(number.into())));
    }
}

#[test]
fn a_branch_that_feeds_only_dead_values_goes_with_its_condition() {
    let mut b = Builder::new(FloatControls::default());
    let (input, variable) = (b.read_input(varying(), Type::I32), b.variable(Type::I32));
    let condition = b.compare_imm(Compare::Eq, input, 3);
    b.if_then(condition, |b| b.set(variable, input));
    b.get(variable);
    let constant = b.u32(7);
    b.write_output(varying(), constant);
    assert_eq!(b.finish().to_string(), "block0:\n  output location0.x _, _, 7\n  return\n");
}

#[test]
fn a_value_is_reused_only_where_it_dominates() {
    let mut b = Builder::new(FloatControls::default());
    let input = b.read_input(varying(), Type::I32);
    let before = b.imul(input, input);
    let condition = b.compare_imm(Compare::Eq, input, 3);
    let (reused, inside) = b.if_then(condition, |b| (b.imul(input, input), b.imul_imm(input, 3)));
    assert_eq!(reused, before);
    assert_ne!(b.imul_imm(input, 3), inside);
}

#[test]
fn denormals_and_other_rounding_modes_are_not_folded() {
    let sum = |controls, x: f32| {
        let mut b = Builder::new(controls);
        let x = b.f32(x);
        let sum = b.fadd(x, x);
        b.as_float(sum)
    };
    let toward_zero = FloatControls { rounding32: Rounding::TowardZero, ..FloatControls::default() };
    assert_eq!(sum(FloatControls::default(), 1.5), Some(3.0));
    assert_eq!(sum(FloatControls::default(), 1e-40), None);
    assert_eq!(sum(toward_zero, 1.5), None);
}

#[test]
fn the_verifier_names_an_ill_typed_instruction() {
    let mut b = Builder::new(FloatControls::default());
    let input = b.read_input(varying(), Type::I32);
    let sum = b.fadd(input, input);
    b.write_output(varying(), sum);
    let error = verify(&b.finish(), Phase::Api(ApiStage::Vertex)).unwrap_err();
    assert_eq!(error.to_string(), "`%2: i32 = fadd %1, %1`: wrong operand or result types");
}

#[test]
fn places_outlast_a_rewrite() {
    let [first, second] = [0, 1].map(|site| Place::new(crate::ApiStage::Fragment, site));
    let mut b = Builder::new(FloatControls::default());
    let x = b.push(Op::Vgpr(0), Type::I32, &[]);
    b.set_place(first);
    let square = b.imul(x, x);
    b.move_to_place(square, first.as_result());
    b.set_place(second);
    let is_odd = b.compare_imm(Compare::Eq, square, 9);
    b.effect(Op::Kill, &[is_odd]);
    let function = b.finish();
    let rewritten = function.rewrite::<()>(|b, value, operands| {
        if function.op(value) != Op::Binary(Binary::IMul) {
            return Ok(None);
        }
        let sum = b.iadd(operands[0], operands[1]);
        Ok(Some(b.imul(sum, operands[0])))
    });
    let rewritten = rewritten.unwrap();
    let places: Vec<Place> = rewritten.values(Block::ENTRY).map(|value| rewritten.inst(value).place).collect();
    assert_eq!(places, [first, first.as_result(), second, second]);
    assert_eq!(second.as_result().site(), Some((crate::ApiStage::Fragment, 1)));
    assert!(rewritten.floating_values().all(|value| !rewritten.inst(value).place.is_some()));
}
