//! Moving lanes. Constant shuffles are matched as shuffles of 32-bit words, whatever their type.

use jetcl_ir::{Op, Scalar, Type, Value};
use smallvec::SmallVec;

use super::integer::by_width;
use super::{Selector, width};
use crate::machine::{Freedom, Inst, Reg};
use crate::opcodes::*;

type Words = SmallVec<[u8; 16]>;

fn word_type(width: u8) -> Type {
    Type::I32.with_lanes(width / 4)
}

/// The four two-bit fields of an immediate, if some choice of them makes every word what `source` says it is.
/// `field` gives the field that chooses a word, and `source` the word that a value of it picks.
fn immediate_for(words: &[u8], field: impl Fn(u8) -> u8, source: impl Fn(u8, u8) -> u8) -> Option<i32> {
    (0..4).try_fold(0, |immediate, index| {
        let chosen = || words.iter().zip(0..).filter(|&(_, place)| field(place) == index);
        let choice = (0..4).find(|&choice| chosen().all(|(&word, place)| word == source(place, choice)))?;
        Some(immediate | i32::from(choice) << (2 * index))
    })
}

fn follows(words: &[u8], source: impl Fn(u8) -> u8) -> bool {
    words.iter().zip(0..).all(|(&word, place)| word == source(place))
}

impl Selector<'_> {
    pub(super) fn splat(&mut self, ty: Type, x: Value) -> Reg {
        let broadcast = Inst::new(by_width(ty, VPBROADCASTD, VPBROADCASTQ), width(ty));
        if let Some(address) = self.reloadable(x, ty.lane_bytes()) {
            let address = self.address(address);
            return self.define(ty, broadcast.memory(address));
        }
        if let Op::Extract(lane) = self.func[x].op
            && let source = self.func[x].args[0]
            && width(self.func.ty(source)) >= width(ty)
            && self.is_in_this_loop(x)
        {
            return self.constant_shuffle(ty, source, source, &[lane.into(); 16][..ty.lanes.into()]);
        }
        let mut x = self.reg(x);
        if ty.is_int() && self.isa.is_avx512() {
            return self.define(ty, Inst::new(VPBROADCAST_GENERAL.of(ty), width(ty)).rm(x));
        }
        if ty.is_int() {
            x = self.define(Type::F64, Inst::new(VMOVD.scalar(ty), 16).rm(x));
        }
        self.define(ty, broadcast.rm(x))
    }

    pub(super) fn extract(&mut self, vector: Value, lane: u8) -> Reg {
        let (ty, mut reg) = (self.func.ty(vector).lane(), self.reg(vector));
        let per_block = 16 / ty.lane_bytes();
        let (block, lane) = (lane / per_block, lane % per_block);
        if block > 0 {
            let inst = Inst::new(VEXTRACTF32X4, width(self.func.ty(vector))).reg(reg).immediate(block.into());
            reg = self.define(word_type(16), inst);
        }
        match (ty.scalar, i32::from(lane)) {
            (Scalar::I32 | Scalar::I64, 0) => self.low_lane_bits(ty, reg),
            (Scalar::I32 | Scalar::I64, lane) => {
                self.define(ty, Inst::new(VPEXTRD.scalar(ty), 16).reg(reg).immediate(lane))
            }
            (_, 0) => reg,
            (Scalar::F32, lane) => self.define(ty, Inst::new(VPSHUFD, 16).rm(reg).immediate(lane)),
            _ => self.define(ty, Inst::new(VPSHUFD, 16).rm(reg).immediate(0b11_10)),
        }
    }

    pub(super) fn insert(&mut self, vector: Value, x: Value, lane: u8) -> Reg {
        let ty = self.func.ty(vector);
        let (vector, spread) = (self.reg(vector), self.splat(ty, x));
        let words = ty.lane_bytes() / 4;
        self.blend_words(ty, width(ty), [vector, spread], ((1 << words) - 1) << (lane * words))
    }

    pub(super) fn shuffle(&mut self, ty: Type, a: Value, b: Value, indices: Value) -> Reg {
        match self.func.constant_lanes(indices) {
            Some(_) if ty.is_bool() && a != b || ty.is_bool() && ty.lanes == 16 => {
                self.define_from_pair(ty, Inst::new(KUNPCKBW, 32), b, a)
            }
            Some(indices) if ty.is_bool() && indices[0] == 0 => self.reg(a),
            Some(_) if ty.is_bool() => self.define_from(ty, Inst::new(KSHIFTR, 16).immediate(8), a),
            Some(indices) => self.constant_shuffle(ty, a, b, &indices),
            None => self.variable_shuffle(ty, a, b, indices),
        }
    }

    fn constant_shuffle(&mut self, ty: Type, a: Value, b: Value, indices: &[u64]) -> Reg {
        let source = self.func.ty(a);
        let (lanes, per_lane) = (u64::from(source.lanes), ty.lane_bytes() / 4);
        let bytes = width(ty).max(width(source));
        if ty.lanes == 2 * source.lanes
            && bytes > 16
            && indices.iter().zip(0..).all(|(index, i)| index % (2 * lanes) == i)
        {
            let opcode = if bytes == 64 { VINSERTF32X8 } else { VINSERTF32X4 };
            return self.define_from_pair(ty, Inst::new(opcode, bytes).immediate(1), a, b);
        }
        let mut words = Words::new();
        let mut is_used = [false; 2];
        for index in indices {
            let side = usize::from(a != b && index / lanes % 2 == 1);
            is_used[side] = true;
            let first = (index % lanes) as u8 * per_lane + side as u8 * (bytes / 4);
            words.extend(first..first + per_lane);
        }
        let sources = [if is_used[0] { a } else { b }, if is_used[1] { b } else { a }].map(|source| self.reg(source));
        self.shuffle_words(ty, bytes, sources, &words)
    }

    /// Gives the low words of a vector of `bytes` from two others, whose words are numbered in turn.
    pub(super) fn shuffle_words(&mut self, ty: Type, bytes: u8, [a, b]: [Reg; 2], words: &[u8]) -> Reg {
        let count = bytes / 4;
        if a == b {
            let words: Words = words.iter().map(|word| word % count).collect();
            return self.permute_words(ty, bytes, a, &words);
        }
        if words.iter().zip(0..).all(|(word, place)| word % count == place) {
            let from_b = words.iter().rev().fold(0, |bits, &word| bits << 1 | u16::from(word >= count));
            return self.blend_words(ty, bytes, [a, b], from_b);
        }
        let swapped: Words = words.iter().map(|word| word ^ count).collect();
        for (words, first, second) in [(words, a, b), (&swapped, b, a)] {
            if let Some((inst, is_reversed)) = self.two_source_form(bytes, words) {
                return self
                    .define(ty, if is_reversed { inst.vvvv(second).rm(first) } else { inst.vvvv(first).rm(second) });
            }
        }
        if self.isa.is_avx512() {
            let indices = self.word_indices(bytes, words);
            return self.define(ty, Inst::new(VPERMT2D, bytes).tied(a).vvvv(indices).rm(b).freedom(Freedom::Permute));
        }
        // Words that the other source will supply are left to follow a neighbour's pattern, or stay in place.
        let sides = [(a, 0), (b, count)].map(|(source, first)| {
            let own = |word: &u8| word.checked_sub(first).filter(|&word| word < count);
            let stays = words.iter().zip(0..).all(|(word, place)| own(word).is_none_or(|word| word == place));
            let filler = |place: u8| {
                words.get(usize::from(place ^ 4)).and_then(own).map_or(place, |word| word % 4 + place / 4 * 4)
            };
            let words: Words =
                words.iter().zip(0..).map(|(word, place)| own(word).unwrap_or_else(|| filler(place))).collect();
            if stays { source } else { self.permute_words(word_type(bytes), bytes, source, &words) }
        });
        self.blend_words(
            ty,
            bytes,
            sides,
            words.iter().rev().fold(0, |bits, &word| bits << 1 | u16::from(word >= count)),
        )
    }

    /// An instruction that needs no index vector, and whether it takes the first source in `rm`.
    fn two_source_form(&self, bytes: u8, words: &[u8]) -> Option<(Inst, bool)> {
        let count = bytes / 4;
        let new = |opcode| Inst::new(opcode, bytes);
        for (opcode, half) in [(VUNPCKLPS, 0), (VUNPCKHPS, 2)] {
            if follows(words, |place| (place & !3) + half + place % 4 / 2 + place % 2 * count) {
                return Some((new(opcode), false));
            }
        }
        let in_block = |place: u8, choice| (place & !3) + choice + place % 4 / 2 * count;
        if let Some(immediate) = immediate_for(words, |place| place % 4, in_block) {
            return Some((new(VSHUFPS).immediate(immediate), false));
        }
        if self.isa.is_avx512() && words[0] < count && follows(words, |place| words[0] + place) {
            return Some((new(VALIGND).immediate(words[0].into()), true));
        }
        self.block_form(bytes, words, count).map(|inst| (inst, false))
    }

    /// A shuffle of whole 16-byte blocks, whose upper half takes the words that are numbered from `second`.
    fn block_form(&self, bytes: u8, words: &[u8], second: u8) -> Option<Inst> {
        let blocks = bytes / 16;
        let source = |place: u8, choice: u8| choice % blocks * 4 + place % 4 + place / (2 * blocks) * second;
        let fields = immediate_for(words, |place| place / 4, source).filter(|_| blocks > 1)?;
        Some(match (bytes, self.isa.is_avx512()) {
            (64, _) => Inst::new(VSHUFF32X4, bytes).immediate(fields),
            (_, true) => Inst::new(VSHUFF32X4, bytes).immediate(fields & 1 | fields >> 1 & 2),
            _ => Inst::new(VPERM2F128, bytes).immediate(fields & 1 | (2 + (fields >> 2 & 1)) << 4),
        })
    }

    fn permute_words(&mut self, ty: Type, bytes: u8, x: Reg, words: &[u8]) -> Reg {
        let (count, wanted) = (bytes / 4, words.len() as u8);
        let new = |opcode| Inst::new(opcode, bytes);
        let in_block = |place: u8, choice| (place & !3) + choice;
        let in_pairs = |place: u8, choice| (place & !7) + 2 * choice + place % 2;
        let is_run = follows(words, |place| (words[0] + place) % count);
        let inst = if is_run && words[0] == 0 {
            return x;
        } else if is_run && wanted >= 4 && wanted < count && words[0].is_multiple_of(wanted) {
            new(if wanted == 8 { VEXTRACTF32X8 } else { VEXTRACTF32X4 }).reg(x).immediate((words[0] / wanted).into())
        } else if let Some(immediate) = immediate_for(words, |place| place % 4, in_block) {
            new(VPSHUFD).rm(x).immediate(immediate)
        } else if follows(words, |_| 0) {
            new(VPBROADCASTD).rm(x)
        } else if let Some(immediate) = immediate_for(words, |place| place % 8 / 2, in_pairs) {
            new(VPERMQ_IMM).rm(x).immediate(immediate)
        } else if is_run && self.isa.is_avx512() {
            new(VALIGND).vvvv(x).rm(x).immediate(words[0].into())
        } else if let Some(inst) = self.block_form(bytes, words, 0) {
            inst.vvvv(x).rm(x)
        } else {
            new(VPERMD).vvvv(self.word_indices(bytes, words)).rm(x)
        };
        self.define(ty, inst)
    }

    fn word_indices(&mut self, bytes: u8, words: &[u8]) -> Reg {
        let lanes: SmallVec<[u64; 16]> = words.iter().map(|&word| word.into()).collect();
        self.constant_lanes(word_type(bytes), &lanes)
    }

    /// Takes the words whose bits are set from the second source.
    fn blend_words(&mut self, ty: Type, bytes: u8, [a, b]: [Reg; 2], from_b: u16) -> Reg {
        let inst = if self.isa.is_avx512() {
            let lanes: [u64; 16] = std::array::from_fn(|word| u64::from(from_b >> word & 1));
            Inst::new(VPBLENDMD, bytes).mask(self.constant_lanes(Type::BOOL.with_lanes(16), &lanes))
        } else {
            Inst::new(VPBLENDD, bytes).immediate(from_b.into())
        };
        self.define(ty, inst.vvvv(a).rm(b))
    }

    fn variable_shuffle(&mut self, ty: Type, a: Value, b: Value, indices: Value) -> Reg {
        let source = self.func.ty(a);
        let (bytes, is_wide) = (width(source), ty.lane_bytes() == 8);
        let new = |opcode| Inst::new(opcode, bytes);
        let mut indices = self.reg(indices);
        if is_wide {
            indices = self.define(source, new(VPMOVZXDQ).rm(indices));
        }
        if self.isa.is_avx512() {
            if a == b && bytes >= 32 {
                return self.define_from(ty, new(VPERMD.of(ty)).vvvv(indices), a);
            }
            let a = self.reg(a);
            return self.define_from(ty, new(VPERMT2D.of(ty)).tied(a).vvvv(indices).freedom(Freedom::Permute), b);
        }
        if is_wide {
            let doubled = self.define(source, new(VPSLLQ).rm(indices).immediate(1));
            let pairs = self.permute_words(source, bytes, doubled, &[0, 0, 2, 2, 4, 4, 6, 6]);
            let upper_word = self.constant(source, 1 << 32);
            indices = self.define(source, new(VPORD).vvvv(pairs).rm(upper_word));
        }
        let from_a = self.define_from(source, new(VPERMD).vvvv(indices), a);
        if a == b {
            return from_a;
        }
        let from_b = self.define_from(source, new(VPERMD).vvvv(indices), b);
        let takes_b = self.define(source, new(VPSLLD).rm(indices).immediate(28));
        self.define(ty, new(VBLENDVPS).vvvv(from_a).rm(from_b).mask(takes_b))
    }
}
