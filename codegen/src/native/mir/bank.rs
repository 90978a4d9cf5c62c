//! The two files of registers.

use std::ops::{Add, Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    Scalar,
    Vector,
}

impl Bank {
    pub const ALL: [Self; 2] = [Self::Scalar, Self::Vector];

    /// What the first of `size` neighbouring registers must be a multiple of.
    pub fn alignment(self, size: u8) -> u32 {
        if self == Self::Scalar { u32::from(size).next_power_of_two().min(4) } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerBank<T> {
    pub scalar: T,
    pub vector: T,
}

impl<T> PerBank<T> {
    pub fn from_fn(mut value: impl FnMut(Bank) -> T) -> Self {
        Self { scalar: value(Bank::Scalar), vector: value(Bank::Vector) }
    }
}

impl<T: Copy + Ord> PerBank<T> {
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self { scalar: self.scalar.max(other.scalar), vector: self.vector.max(other.vector) }
    }

    pub fn is_within(self, limit: Self) -> bool {
        self.scalar <= limit.scalar && self.vector <= limit.vector
    }
}

impl<T: Copy + Add<Output = T>> Add for PerBank<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { scalar: self.scalar + other.scalar, vector: self.vector + other.vector }
    }
}

impl<T> Index<Bank> for PerBank<T> {
    type Output = T;

    fn index(&self, bank: Bank) -> &T {
        match bank {
            Bank::Scalar => &self.scalar,
            Bank::Vector => &self.vector,
        }
    }
}

impl<T> IndexMut<Bank> for PerBank<T> {
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        match bank {
            Bank::Scalar => &mut self.scalar,
            Bank::Vector => &mut self.vector,
        }
    }
}
