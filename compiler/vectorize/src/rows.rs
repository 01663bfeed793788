//! Lays a range of one dimension out in rows, for a kernel that takes its id apart: `y = id / width, x = id % width`.
//!
//! The divisions go, no vector straddles two rows, and a tile of several rows shares its loads.

use jetcl_ir::{BinaryOp, CompareOp, Function, Label, Op, Query, Type, Value};
use jetcl_passes::{Copier, Rewrite};
use rustc_hash::FxHashMap;

use crate::{Grid, Grouping};

/// Shorter rows would leave most lanes idle.
const SHORTEST_ROW: u64 = 8;

/// The kernel and its grid in two dimensions. It must not need its groups.
pub(crate) fn lay_out_in_rows(kernel: &Function, grid: &Grid) -> Option<(Function, Grid)> {
    let [items, 1, 1] = grid.global.filter(|_| grid.small_ids && grid.zero_offset)? else { return None };
    let reshaped = grid.reshape(kernel, Grouping::Spans);
    let kernel = reshaped.as_ref().unwrap_or(kernel);
    let width = row_length(kernel).filter(|&width| 2 * width <= items)?;
    let grid = Grid { dimensions: 2, global: Some([width, items.div_ceil(width), 1]), local: None, ..*grid };
    let mut copier = Copier::new(kernel);
    let [column, row] = [0, 1].map(|dimension| grid.narrow_query(&mut copier.out, Query::GlobalId, dimension));
    let mut pass = Rows { copier, row, places: FxHashMap::default(), id: Place { width, column } };
    let (id, out) = (pass.value_of(pass.id), &mut pass.copier.out);
    let is_in_range = out.compare_with(CompareOp::SLt, id, items as i64);
    out.jump_unless(is_in_range, Label::BODY, &[]);
    pass.region(kernel.body());
    Some((pass.copier.out.finish(), grid))
}

/// The least number that the id is divided by, in one step or several, and that is long enough for a row.
fn row_length(kernel: &Function) -> Option<u64> {
    let (mut quotients, mut lengths) = (FxHashMap::default(), Vec::new());
    kernel.walk(Label::BODY, &mut |value, inst| {
        if inst.op == Op::Query(Query::GlobalId, 0) {
            quotients.insert(value, 1u64);
        } else if let Some((divisor, is_remainder)) = division(kernel, value)
            && let Some(total) = quotients.get(&inst.args[0]).map(|earlier| earlier.saturating_mul(divisor))
        {
            lengths.push(total);
            quotients.extend((!is_remainder).then_some((value, total)));
        }
    });
    lengths.into_iter().filter(|length| (SHORTEST_ROW..1 << 30).contains(length)).min()
}

/// The constant that a natural `i32` is divided by, and whether the value is the remainder.
fn division(func: &Function, value: Value) -> Option<(u64, bool)> {
    let inst = &func[value];
    let Op::Binary(op) = inst.op else { return None };
    let constant = func.constant(inst.args[1]).filter(|&bits| inst.ty == Type::I32 && (1..1 << 30).contains(&bits))?;
    match op {
        BinaryOp::UDiv | BinaryOp::SDiv => Some((constant, false)),
        BinaryOp::URem | BinaryOp::SRem => Some((constant, true)),
        BinaryOp::LShr if constant < 30 => Some((1 << constant, false)),
        BinaryOp::And if (constant + 1).is_power_of_two() => Some((constant + 1, true)),
        _ => None,
    }
}

/// A number as `row * width + column`, where the column is below the width.
#[derive(Clone, Copy)]
struct Place {
    width: u64,
    column: Value,
}

struct Rows<'a> {
    copier: Copier<'a>,
    row: Value,
    id: Place,
    places: FxHashMap<Value, Place>,
}

impl<'a> Rewrite<'a> for Rows<'a> {
    fn copier(&mut self) -> &mut Copier<'a> {
        &mut self.copier
    }

    fn inst(&mut self, value: Value) {
        match self.taken_apart(value) {
            Some(copy) => self.copier.bind(value, copy),
            None => self.copy(value),
        }
    }
}

impl Rows<'_> {
    fn taken_apart(&mut self, value: Value) -> Option<Value> {
        let from = self.copier.from;
        if from[value].op == Op::Query(Query::GlobalId, 0) {
            return Some(self.define(value, self.id));
        }
        let (divisor, is_remainder) = division(from, value)?;
        let (Place { width, column }, out) = (*self.places.get(&from[value].args[0])?, &mut self.copier.out);
        let op = if is_remainder { BinaryOp::URem } else { BinaryOp::UDiv };
        if width.is_multiple_of(divisor) {
            let column = out.binary_with(op, column, divisor as i64);
            return Some(if is_remainder {
                column
            } else {
                self.define(value, Place { width: width / divisor, column })
            });
        }
        let rows = divisor.is_multiple_of(width).then(|| out.binary_with(op, self.row, (divisor / width) as i64))?;
        Some(if is_remainder { self.in_row(rows, Place { width, column }) } else { rows })
    }

    fn define(&mut self, value: Value, place: Place) -> Value {
        self.places.insert(value, place);
        self.value_of(place)
    }

    fn value_of(&mut self, place: Place) -> Value {
        self.in_row(self.row, place)
    }

    fn in_row(&mut self, row: Value, Place { width, column }: Place) -> Value {
        let start = self.copier.out.binary_with(BinaryOp::Mul, row, width as i64);
        self.copier.out.add(start, column)
    }
}
