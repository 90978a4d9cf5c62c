//! Random control flow graphs, with any edges at all, and what each invocation of one computes.

use fastrand::Rng;

/// Dwords of read-only input.
pub const TABLE: usize = 64;
/// How many backward edges an invocation may take.
pub const FUEL: u32 = 5;

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    /// `to = x * 3 + y ^ constant`
    Mix { to: usize, x: usize, y: usize, constant: u32 },
    /// `to = table[index % TABLE]`
    Load { to: usize, index: usize },
    /// `to = if flag { x } else { y }`
    Select { to: usize, flag: usize, x: usize, y: usize },
    /// `flag = x < y`
    Compare { flag: usize, x: usize, y: usize },
    /// `flag ^= other`
    Toggle { flag: usize, other: usize },
    /// Adds `x` to the invocation's dword in memory.
    Record { x: usize },
    /// Only fragment shaders have these two. They discard where the low bits of `x` are clear.
    Discard { x: usize, demotes: bool },
    /// Takes a derivative, whose value nothing checks.
    Derive { x: usize },
}

#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Flag(usize),
    Bit(usize, u32),
}

#[derive(Clone, Copy, Debug)]
pub enum End {
    Return,
    Jump(usize),
    /// The second target is always further on. An edge that is not needs fuel.
    Branch(Condition, [usize; 2]),
}

#[derive(Debug)]
pub struct Graph {
    pub blocks: Vec<(Vec<Statement>, End)>,
    /// Those with even numbers start the same in all invocations, and are computed only from each other. So are flags.
    pub variables: usize,
    pub flags: usize,
}

impl Graph {
    pub fn random(rng: &mut Rng, variables: usize, is_fragment: bool) -> Self {
        let (count, flags) = (rng.usize(2..14), 4);
        let (reach, loops, uniformity) = (rng.usize(2..7), rng.u8(0..5), rng.u8(0..5));
        let like = |rng: &mut Rng, other: usize, count: usize| {
            rng.usize(..count) & if other.is_multiple_of(2) { !1 } else { !0 }
        };
        let statement = |rng: &mut Rng| {
            let (to, flag) = (rng.usize(..variables), rng.usize(..flags));
            let [x, y] = [0; 2].map(|_| like(rng, to, variables));
            match rng.u8(..if is_fragment { 14 } else { 12 }) {
                0..5 => Statement::Mix { to, x, y, constant: rng.u32(..) >> rng.u32(..32) },
                5 | 6 => Statement::Load { to, index: x },
                7 => Statement::Select { to, flag: like(rng, to, flags), x, y },
                8 | 9 => Statement::Compare { flag, x: like(rng, flag, variables), y: like(rng, flag, variables) },
                10 => Statement::Toggle { flag, other: like(rng, flag, flags) },
                11 => Statement::Record { x },
                12 => Statement::Discard { x, demotes: rng.bool() },
                _ => Statement::Derive { x },
            }
        };
        let block = |at: usize| {
            let statements = (0..rng.usize(..5 + variables / 8)).map(|_| statement(rng)).collect();
            let [near, far] = [2, reach].map(|reach| (at + rng.usize(1..=reach)).min(count - 1));
            let parity = usize::from(rng.u8(..4) >= uniformity);
            let condition = match rng.bool() {
                true => Condition::Flag(like(rng, parity, flags)),
                false => Condition::Bit(like(rng, parity, variables), rng.u32(..8)),
            };
            let end = match rng.u8(..16) {
                _ if at + 1 == count => End::Return,
                0 if at > 2 => End::Return,
                0..4 => End::Jump(near),
                roll if roll < 4 + 2 * loops => End::Branch(condition, [at.saturating_sub(rng.usize(..reach)), near]),
                roll => End::Branch(condition, if roll % 2 == 0 { [at + 1, far] } else { [far, at + 1] }),
            };
            (statements, end)
        };
        Self { blocks: (0..count).map(block).collect(), variables, flags }
    }

    /// What an invocation records, and the hash of its variables and flags if it gets to its end.
    pub fn run(&self, id: u32, table: &[u32]) -> [u32; 2] {
        let initial = |at: usize| table[at % TABLE].wrapping_mul(if at.is_multiple_of(2) { 1 } else { id + at as u32 });
        let mut values: Vec<u32> = (0..self.variables).map(initial).collect();
        let mut flags: Vec<bool> = (0..self.flags).map(|flag| values[flag] & 0x100 != 0).collect();
        let (mut recorded, mut fuel, mut at) = (0u32, FUEL, 0);
        loop {
            let (statements, end) = &self.blocks[at];
            for &statement in statements {
                match statement {
                    Statement::Mix { to, x, y, constant } => {
                        values[to] = values[x].wrapping_mul(3).wrapping_add(values[y]) ^ constant;
                    }
                    Statement::Load { to, index } => values[to] = table[values[index] as usize % TABLE],
                    Statement::Select { to, flag, x, y } => values[to] = values[if flags[flag] { x } else { y }],
                    Statement::Compare { flag, x, y } => flags[flag] = values[x] < values[y],
                    Statement::Toggle { flag, other } => flags[flag] ^= flags[other],
                    Statement::Record { x } => recorded = recorded.wrapping_add(values[x]),
                    Statement::Discard { x, .. } if values[x].is_multiple_of(4) => return [recorded, 0],
                    Statement::Discard { .. } | Statement::Derive { .. } => {}
                }
            }
            at = match *end {
                End::Return => break,
                End::Jump(target) => target,
                End::Branch(condition, [yes, no]) => {
                    let holds = match condition {
                        Condition::Flag(flag) => flags[flag],
                        Condition::Bit(x, bit) => values[x] >> bit & 1 != 0,
                    };
                    let may_go = yes > at || fuel > 0;
                    fuel -= u32::from(yes <= at && may_go);
                    if holds && may_go { yes } else { no }
                }
            };
        }
        let all = values.into_iter().chain(flags.into_iter().map(u32::from));
        [recorded, all.fold(0, |hash, value| hash.rotate_left(1) ^ value)]
    }
}
