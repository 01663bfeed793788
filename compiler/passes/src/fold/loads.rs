//! Rules for accesses: a load takes the value of an earlier load or store of the same place, and leaves the loops that
//! are sure to run it and do not write what it reads.

use jetcl_ir::{Access, BinaryOp, Op, Space, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Folder, ScopeKind};
use crate::memory::{self, Location, split_offset};

/// How many writes a remembered value is checked against before it is given up, which keeps the folder linear.
const LONGEST_MEMORY: usize = 96;

#[derive(Default)]
pub(super) struct Loads {
    known: FxHashMap<Place, Known>,
    writes: Vec<Write>,
}

/// An access's operands but for the stored value, and its shape in memory.
#[derive(PartialEq, Eq, Hash)]
struct Place {
    operands: SmallVec<[Value; 3]>,
    bytes: u8,
    lanes: u8,
    /// Zero for consecutive elements.
    scale: u8,
}

struct Known {
    value: Value,
    /// The access that showed it.
    witness: Value,
    /// How many writes it is known to have outlived.
    checked: usize,
}

struct Write {
    location: Location,
    span: Option<Span>,
}

#[derive(Clone, Copy)]
struct Span {
    base: Value,
    start: i64,
    bytes: i64,
}

impl Loads {
    pub(super) fn clobber(&mut self, locations: &[Location]) {
        self.writes.extend(locations.iter().map(|&location| Write { location, span: None }));
    }
}

impl Folder {
    pub(super) fn effect(&mut self, op: Op, ty: Type, mut args: &[Value]) -> Value {
        if let Some(position) = op.mask_position().filter(|&position| position < args.len()) {
            match self.truth(args[position]) {
                Some(true) => args = &args[..position],
                Some(false) => return self.int(if ty == Type::VOID { Type::BOOL } else { ty }, 0),
                None => {}
            }
        }
        match op {
            _ if !self.is_reachable() => self.builder.emit(op, ty, args),
            Op::Load(access) if !access.volatile => self.read(op, access, 0, ty, args),
            Op::Gather(access, scale) if !access.volatile => self.read(op, access, scale, ty, args),
            Op::Store(access) => self.write(access, args),
            _ => {
                self.loads.clobber(&memory::written_by(self.builder.func(), op, args));
                self.builder.emit(op, ty, args)
            }
        }
    }

    fn read(&mut self, op: Op, access: Access, scale: u8, ty: Type, args: &[Value]) -> Value {
        let location = Location::of(self.func(), args[0], access.space);
        let place = Place { operands: args.into(), bytes: access.bytes, lanes: ty.lanes, scale };
        let span = (scale == 0).then(|| self.span(args[0], access, ty));
        if let Some(value) = self.recall(&place, location, span) {
            return if access.bytes < 4 {
                self.binary_with(BinaryOp::And, value, low_bytes(access))
            } else {
                self.bitcast(ty, value)
            };
        }
        let value = self.builder.emit_at(self.load_depth(args, location), op, ty, args);
        self.loads.known.insert(place, Known { value, witness: value, checked: self.loads.writes.len() });
        value
    }

    fn write(&mut self, access: Access, args: &[Value]) -> Value {
        let mut args: SmallVec<[Value; 3]> = args.into();
        let ty = self.ty(args[1]);
        if access.bytes < 4 && ty.is_int() {
            args[1] = self.without_truncation(args[1], low_bytes(access));
        }
        let witness = self.builder.emit(Op::Store(access), Type::VOID, &args);
        let location = Location::of(self.func(), args[0], access.space);
        self.loads.writes.push(Write { location, span: Some(self.span(args[0], access, ty)) });
        if let ([address, value], false) = (&args[..], access.volatile) {
            let place =
                Place { operands: smallvec::smallvec![*address], bytes: access.bytes, lanes: ty.lanes, scale: 0 };
            self.loads.known.insert(place, Known { value: *value, witness, checked: self.loads.writes.len() });
        }
        witness
    }

    fn span(&self, address: Value, access: Access, ty: Type) -> Span {
        let (base, start) = split_offset(self.func(), address);
        Span { base, start, bytes: i64::from(access.bytes) * i64::from(ty.lanes) }
    }

    fn recall(&mut self, place: &Place, location: Location, span: Option<Span>) -> Option<Value> {
        let known = self.loads.known.get_mut(place).filter(|known| self.builder.is_visible(known.witness))?;
        let later = &self.loads.writes[known.checked..];
        let misses = |write: &Write| match (write.span, span) {
            (Some(a), Some(b)) if a.base == b.base => {
                let distance = b.start.wrapping_sub(a.start);
                distance >= a.bytes || distance <= -b.bytes
            }
            _ => !write.location.may_overlap(location),
        };
        if location.space != Space::Constant && (later.len() > LONGEST_MEMORY || !later.iter().all(misses)) {
            return None;
        }
        known.checked = self.loads.writes.len();
        Some(known.value)
    }

    /// The depth of the outermost region that a load can move to.
    fn load_depth(&self, args: &[Value], location: Location) -> u32 {
        let floor = args.iter().map(|&arg| self.builder.depth_of(arg)).max().unwrap_or(0);
        let mut place = self.builder.depth();
        for depth in (floor + 1..=self.builder.depth()).rev().take_while(|_| self.builder.hoists) {
            let scope = &self.scopes[depth as usize];
            match &scope.kind {
                ScopeKind::Block if !scope.left => {}
                ScopeKind::Loop(written) if !scope.left && !written.iter().any(|write| write.may_overlap(location)) => {
                    place = depth - 1;
                }
                _ => break,
            }
        }
        place
    }
}

fn low_bytes(access: Access) -> i64 {
    (1 << (8 * access.bytes)) - 1
}
