//! Picks the registers for a result, among those that are free.

use super::Allocator;
use super::bits::Registers;
use super::file::Claim;
use super::hints::Time;
use crate::native::mir::{Bank, Operand, ValueId};

/// A result that is looking for registers.
#[derive(Clone, Copy)]
struct Request {
    def: Operand,
    bank: Bank,
    available: Registers,
}

impl Request {
    #[inline(always)]
    fn fits_at(&self, first: u32) -> bool {
        let size = self.def.size();
        first & (self.bank.alignment(size) - 1) == 0
            && (first..first + u32::from(size)).all(|register| self.available.contains(register))
    }

    #[inline(always)]
    fn values(&self) -> impl Iterator<Item = (u32, ValueId)> + use<> {
        let first = self.def.value();
        (0..self.def.size().into()).map(move |index| (index, first + index))
    }
}

impl Allocator<'_> {
    /// Gives the first.
    #[inline(always)]
    pub(super) fn choose(&mut self, def: Operand, hint: Option<u32>, available: Registers) -> Option<u32> {
        let bank = def.value_bank()?;
        // With a size that it can see, the compiler removes most of the work for the commonest results.
        match def.size() {
            1 => self.choose_for(&Request { def: def.with_size(1), bank, available }, hint),
            _ => self.choose_for_several(&Request { def, bank, available }, hint),
        }
    }

    #[inline(never)]
    fn choose_for_several(&mut self, request: &Request, hint: Option<u32>) -> Option<u32> {
        self.choose_for(request, hint)
    }

    #[inline(always)]
    fn choose_for(&mut self, request: &Request, hint: Option<u32>) -> Option<u32> {
        for (index, value) in request.values() {
            let Some(web) = self.hints.web(value) else { continue };
            let first = match (web.register, web.list) {
                (Some(register), _) => u32::from(register).checked_sub(index).filter(|&first| request.fits_at(first)),
                (None, Some((list, place))) => self.plan_list(*request, list, i32::from(place) - index as i32, hint),
                (None, None) => None,
            };
            if first.is_some() {
                return first;
            }
        }
        if let Some(first) = hint
            && self.suits(request, first)
        {
            return hint;
        }
        let mut claimed = None;
        for first in request.available.iter().filter(|&first| request.fits_at(first)) {
            if !self.is_claimed(request, first) {
                return Some(first);
            }
            claimed = claimed.or(Some(first));
        }
        claimed
    }

    /// Whether the result fits at `first`, and is in the way of no claim.
    #[inline(always)]
    fn suits(&self, request: &Request, first: u32) -> bool {
        request.fits_at(first) && !self.is_claimed(request, first)
    }

    #[inline(always)]
    fn is_claimed(&self, request: &Request, first: u32) -> bool {
        let file = &self.files[request.bank];
        request.values().any(|(index, value)| file.is_claimed(first + index, self.now, self.end(value)))
    }

    /// Finds where the result, which starts `offset` into `list`, can be while the other members come to join it. Those
    /// then claim their registers.
    #[inline(never)]
    fn plan_list(&mut self, request: Request, list: Operand, offset: i32, hint: Option<u32>) -> Option<u32> {
        let request = &request;
        let members = self.values.of(list);
        let where_now = |member: ValueId| {
            let is_defined = self.hints.defined_at(member) < self.now;
            if is_defined { self.states[member as usize].register } else { self.hints.web(member)?.register }
        };
        let dictated = (0..).zip(members).find_map(|(place, &member)| u32::from(where_now(member)?).checked_sub(place));
        let hinted = hint.and_then(|first| first.checked_add_signed(-offset));
        let anywhere = request.available.iter().filter_map(|first| first.checked_add_signed(-offset));
        let mut bases = dictated.into_iter().chain(hinted).chain(anywhere);
        let (base, first) = bases.find_map(|base| {
            let first = base.checked_add_signed(offset)?;
            (self.suits(request, first) && self.has_room_for_others(request, list, base)).then_some((base, first))
        })?;
        for (register, &member) in
            (base..).zip(members).filter(|(_, member)| !request.def.numbers().contains(&(**member as usize)))
        {
            if let Some(time) = self.hints.next_definition(member, self.now)
                && let Some(web) = self.hints.web_mut(member).filter(|web| web.register.is_none())
            {
                web.register = Some(register as u8);
                self.files[request.bank].claim(register, Claim { from: time, until: time });
            }
        }
        Some(first)
    }

    fn has_room_for_others(&mut self, request: &Request, list: Operand, base: u32) -> bool {
        let bank = request.bank;
        if !base.is_multiple_of(bank.alignment(list.size())) || base + u32::from(list.size()) > self.files[bank].target
        {
            return false;
        }
        (base..).zip(self.values.of(list)).all(|(register, &member)| {
            let occupant = self.files[bank].occupant(register);
            let is_own = request.def.numbers().contains(&(member as usize));
            let is_awaited = self.hints.web(member).is_some_and(|web| web.register == Some(register as u8));
            if is_own || is_awaited || occupant == Some(member) {
                return true;
            }
            let needed_from = self.hints.next_definition(member, self.now).unwrap_or(self.now);
            occupant.is_none_or(|other| self.end(other) <= needed_from)
                && !self.files[bank].is_claimed(register, self.now, Time::MAX)
        })
    }
}
