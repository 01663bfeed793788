//! What the allocator knows in advance: where each value is defined and used, and how full each loop is.
//!
//! Positions count the nodes from 1. A value is taken to live from its definition to its last use, or to the end of
//! any loop around that use that it was defined before.

use crate::machine::{Node, Program, Reg};

pub(super) const NEVER: u32 = u32::MAX;

pub(super) struct Liveness {
    values: Vec<Life>,
    /// The uses of each value in turn, each run ending in `NEVER`.
    uses: Vec<u32>,
    /// By label: the position of its backward jump, or 0.
    loop_ends: Vec<u32>,
    /// By position and class: how many values are live just after it, constants aside.
    pressure: Vec<[i32; 3]>,
}

#[derive(Clone, Copy)]
struct Life {
    definition: u32,
    /// When its slot may first be written, which for a parameter is the first jump to its label.
    start: u32,
    end: u32,
    /// An index into `uses` that only moves forward.
    cursor: u32,
    /// The result that it is tied to, or the parameter that it is passed to.
    successor: Reg,
}

impl Liveness {
    pub fn new(program: &Program) -> Liveness {
        let unborn = Life { definition: 0, start: 0, end: 0, cursor: 0, successor: Reg::NONE };
        let mut liveness = Liveness {
            values: vec![unborn; program.regs.len()],
            uses: Vec::new(),
            loop_ends: vec![0; program.labels.len()],
            pressure: vec![[0; 3]; program.nodes.len() + 1],
        };
        liveness.find_definitions(program);
        liveness.find_uses(program);
        liveness.find_pressure(program);
        liveness
    }

    /// Also counts each value's uses, in its cursor.
    fn find_definitions(&mut self, program: &Program) {
        let mut is_placed = vec![false; program.labels.len()];
        let mut first_jumps = vec![NEVER; program.labels.len()];
        for (node, position) in program.nodes.iter().zip(1..) {
            node.each_use(|value| self.values[value.index()].cursor += 1);
            let mut define = |value: Reg, start: u32| {
                if let Some(life) = self.values.get_mut(value.index()) {
                    (life.definition, life.start, life.end) = (position, start.min(position), position);
                }
            };
            match node {
                Node::Inst(inst) => {
                    define(inst.def, position);
                    self.link(program, inst.tied, inst.def);
                    if inst.freedom.lets_any_source_tie() {
                        inst.uses()[1..].iter().for_each(|&source| self.link_weakly(program, source, inst.def));
                    }
                }
                Node::Call { result, .. } => define(*result, position),
                Node::Label(label) => {
                    is_placed[*label] = true;
                    program.labels[*label].iter().for_each(|&param| define(param, first_jumps[*label]));
                }
                Node::Jump { label, args, .. } => {
                    first_jumps[*label] = first_jumps[*label].min(position);
                    if is_placed[*label] {
                        self.loop_ends[*label] = position;
                    }
                    for (&arg, &param) in args.iter().zip(&program.labels[*label]) {
                        if is_placed[*label] {
                            self.link(program, arg, param)
                        } else {
                            self.link_weakly(program, arg, param)
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn link(&mut self, program: &Program, value: Reg, successor: Reg) {
        let is_variable = |reg: Reg| reg.is_some() && program.info(reg).constant.is_none();
        if is_variable(value) && program.info(value).class == program.info(successor).class {
            self.values[value.index()].successor = successor;
        }
    }

    fn link_weakly(&mut self, program: &Program, value: Reg, successor: Reg) {
        if value.is_some() && !self.successor(value).is_some() {
            self.link(program, value, successor);
        }
    }

    fn find_uses(&mut self, program: &Program) {
        let mut total = 0;
        for life in &mut self.values {
            total += life.cursor;
            life.cursor = total;
            total += 1;
        }
        self.uses = vec![NEVER; total as usize];
        // The start and end of each loop around this node, outermost first.
        let mut loops: Vec<(u32, u32)> = Vec::new();
        let mut label_positions = vec![0; program.labels.len()];
        for (node, position) in program.nodes.iter().zip(1..) {
            if let Node::Label(label) = node {
                label_positions[*label] = position;
            }
        }
        for (index, node) in program.nodes.iter().enumerate().rev() {
            let position = index as u32 + 1;
            match node {
                Node::Jump { label, .. } if self.loop_ends[*label] == position => {
                    loops.push((label_positions[*label], position));
                }
                Node::Label(label) if self.loop_ends[*label] != 0 => drop(loops.pop()),
                _ => {}
            }
            node.each_use(|value| {
                let life = &mut self.values[value.index()];
                life.cursor -= 1;
                self.uses[life.cursor as usize] = position;
                let outermost = loops.partition_point(|&(start, _)| start <= life.definition);
                life.end = life.end.max(loops.get(outermost).map_or(position, |&(_, end)| end));
            });
        }
    }

    fn find_pressure(&mut self, program: &Program) {
        for (life, info) in self.values.iter().zip(&program.regs).filter(|(_, info)| info.constant.is_none()) {
            self.pressure[life.definition as usize][info.class as usize] += 1;
            self.pressure[life.end as usize][info.class as usize] -= 1;
        }
        let mut live = [0; 3];
        for change in &mut self.pressure {
            live = std::array::from_fn(|class| live[class] + change[class]);
            *change = live;
        }
    }

    /// The first use after a position, which may not be less than in the last call.
    pub fn next_use(&mut self, value: Reg, position: u32) -> u32 {
        let cursor = &mut self.values[value.index()].cursor;
        while self.uses[*cursor as usize] <= position {
            *cursor += 1;
        }
        self.uses[*cursor as usize]
    }

    pub fn definition(&self, value: Reg) -> u32 {
        self.values[value.index()].definition
    }

    pub fn start(&self, value: Reg) -> u32 {
        self.values[value.index()].start
    }

    pub fn end(&self, value: Reg) -> u32 {
        self.values[value.index()].end
    }

    pub fn successor(&self, value: Reg) -> Reg {
        self.values[value.index()].successor
    }

    pub fn loop_end(&self, label: usize) -> Option<u32> {
        Some(self.loop_ends[label]).filter(|&end| end != 0)
    }

    /// How many more values of a class are live at the fullest place in a loop than just after its head.
    pub fn growth(&self, class: usize, start: u32, end: u32) -> usize {
        let live = &self.pressure[start as usize..end as usize];
        live.iter().map(|counts| counts[class] - live[0][class]).max().unwrap_or(0) as usize
    }
}
