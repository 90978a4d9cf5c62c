//! The operands of instructions. Nearly all have so few that they lie in the instruction, where a pass can visit them
//! without a loop.

use super::Value;

const MAX_INLINE: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Operands {
    /// Filled up with [`Value::NONE`].
    inline: [Value; MAX_INLINE],
    /// How many they are. Past [`MAX_INLINE`], it counts a function's long lists instead.
    extent: u32,
}

impl Operands {
    /// `None` if they are too many to lie in an instruction.
    #[inline(always)]
    pub fn inline(values: &[Value]) -> Option<Self> {
        const NONE: Value = Value::NONE;
        let inline = match *values {
            [] => [NONE; MAX_INLINE],
            [a] => [a, NONE, NONE, NONE],
            [a, b] => [a, b, NONE, NONE],
            [a, b, c] => [a, b, c, NONE],
            [a, b, c, d] => [a, b, c, d],
            _ => return None,
        };
        Some(Self { inline, extent: values.len() as u32 })
    }

    #[inline]
    pub fn as_inline(&self) -> Option<&[Value]> {
        self.inline.get(..self.extent as usize)
    }

    /// What a table has for each inline operand. Its entry for [`Value::NONE`] must be that again.
    #[inline(always)]
    pub fn mapped(&self, table: &[Value]) -> Self {
        let [a, b, c, d] = self.inline;
        Self { inline: [table[a.index()], table[b.index()], table[c.index()], table[d.index()]], extent: self.extent }
    }

    /// For hashing.
    #[inline]
    pub fn words(&self) -> [u32; MAX_INLINE + 1] {
        let [a, b, c, d] = self.inline;
        [a.0, b.0, c.0, d.0, self.extent]
    }
}

/// The operands of those instructions of a function that have many.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct LongLists {
    values: Vec<Value>,
    ends: Vec<u32>,
}

impl LongLists {
    pub fn clear(&mut self) {
        self.values.clear();
        self.ends.clear();
    }

    #[inline(always)]
    pub fn keep(&mut self, values: &[Value]) -> Operands {
        match Operands::inline(values) {
            Some(operands) => operands,
            None => self.keep_long(values),
        }
    }

    fn keep_long(&mut self, values: &[Value]) -> Operands {
        self.values.extend_from_slice(values);
        self.ends.push(self.values.len() as u32);
        Operands { extent: (MAX_INLINE + self.ends.len()) as u32, ..Operands::default() }
    }

    #[inline]
    pub fn get<'a>(&'a self, operands: &'a Operands) -> &'a [Value] {
        operands.as_inline().unwrap_or_else(|| self.get_long(operands))
    }

    #[cold]
    fn get_long(&self, operands: &Operands) -> &[Value] {
        let list = operands.extent as usize - MAX_INLINE - 1;
        let start = list.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.values[start as usize..self.ends[list] as usize]
    }

    /// Visits each operand, and [`Value::NONE`] any number of times.
    #[inline]
    pub fn for_each_padded(&self, operands: &Operands, mut visit: impl FnMut(Value)) {
        for &value in &operands.inline {
            visit(value);
        }
        if operands.as_inline().is_none() {
            for &value in self.get_long(operands) {
                visit(value);
            }
        }
    }
}
