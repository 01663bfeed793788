//! Turns a graph of nodes and jumps into nested blocks and loops.
//!
//! The graph's cycles are its strongly connected components, and each becomes a loop. With the edges back to its
//! entries cut, its inside is a smaller graph, which is treated in the same way. A loop with several entries starts by
//! testing a variable that each jump to it sets, so irreducible flow needs no copying.
//!
//! Among the components, each is placed with its immediate dominator, as in Ramsey's "Beyond Relooper": at the jump to
//! it if that is the only one, or else after a block that the jumps break out of. What follows a loop is never placed
//! inside it. A jump to what comes next anyway is left out, so the result has the shapes that source code has.
//!
//! A value is not visible in every node that its own dominates. The client passes the others through slots.

use rustc_hash::FxHashMap;

use crate::{Access, BinaryOp, Builder, CompareOp, Label, Op, Slot, SlotData, Space, Type, UnaryOp, Value};

/// An index into the list of successors. The entry is node 0.
pub type Node = usize;

/// The client: it owns the builder and the [`Structure`], and knows what the nodes hold.
pub trait Graph {
    fn parts(&mut self) -> (&mut Builder, &mut Structure);

    /// Emits the part of a node that has no jumps.
    fn emit_start(&mut self, _node: Node) {}

    /// Emits the rest, in which every path returns or ends in [`jump`], [`finish`] or [`branch`].
    fn emit_jumps(&mut self, node: Node);
}

#[derive(Debug, thiserror::Error)]
#[error("the control flow is nested beyond the limit of {MOST_NESTING}")]
pub struct TooDeep;

const MOST_NESTING: usize = 4000;

#[derive(Default)]
pub struct Structure {
    components: Vec<Component>,
    /// For each node, the open constructs that a jump to it may leave, innermost last.
    targets: Vec<Vec<Target>>,
    /// For a node that is emitted at the only jump to it, its component.
    inline: Vec<Option<usize>>,
    /// The component that control comes to by running off the end of what is open, so that no jump is needed.
    next: Option<usize>,
    /// Names the entry that a loop with several is to take.
    selector: Option<Slot>,
}

struct Component {
    /// One, unless it is an irreducible loop.
    entries: Vec<Node>,
    /// For a loop, the component that starts each entry's turn, and those that follow several entries.
    inside: Option<(Vec<usize>, Vec<usize>)>,
    /// The components that it dominates and that come after blocks, in topological order.
    followers: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Target {
    label: Label,
    component: usize,
    /// What `Structure::next` is outside the construct.
    outer_next: Option<usize>,
}

impl Structure {
    /// `successors` has an entry for each jump. List one twice to keep its target from being emitted at the jump.
    pub fn new(successors: &[Vec<Node>]) -> Result<Structure, TooDeep> {
        let count = successors.len();
        let mut structure =
            Structure { targets: vec![Vec::new(); count], inline: vec![None; count], ..Structure::default() };
        let mut edges = successors.to_vec();
        // A root of its own gives the entry a way in, and comes out as component 0.
        edges.push(vec![0]);
        structure.plan(&mut edges, &[count], 0)?;
        Ok(structure)
    }

    fn add_target(&mut self, target: Target) {
        self.components[target.component].entries.iter().for_each(|&entry| self.targets[entry].push(target));
    }

    /// Makes the components of what `roots` reach through `edges`, where no edge leads to a root. Gives the roots'
    /// components, and those that no single root dominates.
    fn plan(
        &mut self,
        edges: &mut [Vec<Node>],
        roots: &[Node],
        depth: usize,
    ) -> Result<(Vec<usize>, Vec<usize>), TooDeep> {
        let (groups, group_of) = strong_components(edges, roots);
        let first = self.components.len();
        self.components.extend(groups.iter().map(|_| Component {
            entries: Vec::new(),
            inside: None,
            followers: Vec::new(),
        }));
        for &root in roots {
            self.components[first + group_of[&root]].entries.push(root);
        }
        // For each group: how many jumps reach it, and its dominator, which is absent for the region as a whole.
        let mut arrivals = vec![0; groups.len()];
        let mut dominators: Vec<Option<usize>> = vec![None; groups.len()];
        let mut depths = vec![depth; groups.len()];
        let mut shared = Vec::new();
        for (group, nodes) in groups.iter().enumerate() {
            let (component, is_loop) = (first + group, nodes.len() > 1 || edges[nodes[0]].contains(&nodes[0]));
            match dominators[group] {
                Some(parent) if arrivals[group] == 1 && self.components[first + parent].inside.is_none() => {
                    self.inline[self.components[component].entries[0]] = Some(component);
                    depths[group] = depths[parent] + 1;
                }
                Some(parent) => {
                    self.components[first + parent].followers.push(component);
                    depths[group] = depths[parent];
                }
                None => shared.extend((arrivals[group] > 0).then_some(component)),
            }
            if depths[group] > MOST_NESTING {
                return Err(TooDeep);
            }
            for &target in nodes.iter().flat_map(|&node| &edges[node]).filter(|target| group_of[*target] != group) {
                let next = group_of[&target];
                dominators[next] =
                    if arrivals[next] == 0 { Some(group) } else { meet(&dominators, dominators[next], Some(group)) };
                arrivals[next] += 1;
                let entries = &mut self.components[first + next].entries;
                if !entries.contains(&target) {
                    entries.push(target);
                }
            }
            if is_loop {
                let entries = self.components[component].entries.clone();
                for &node in nodes {
                    edges[node].retain(|target| group_of[target] == group && !entries.contains(target));
                }
                self.components[component].inside = Some(self.plan(edges, &entries, depths[group] + 1)?);
            }
        }
        Ok((roots.iter().map(|root| first + group_of[root]).collect(), shared))
    }
}

/// Emits every node that the entry reaches.
pub fn emit(graph: &mut impl Graph) {
    finish(graph, 0);
}

/// Ends a path with a jump to a node, from inside constructs that the client has opened.
pub fn jump(graph: &mut impl Graph, node: Node) {
    let outer = graph.parts().1.next.take();
    finish(graph, node);
    graph.parts().1.next = outer;
}

/// Ends a node with a jump to another.
pub fn finish(graph: &mut impl Graph, node: Node) {
    let (builder, structure) = graph.parts();
    let Some(&target) = structure.targets[node].last() else {
        let component = structure.inline[node].take().expect("the jump is one of the node's listed successors");
        return emit_component(graph, component);
    };
    if structure.components[target.component].entries.len() > 1 {
        let (address, number) = (selector(builder, structure), builder.constant(Type::I32, node as u64));
        builder.store(Access::new(Space::Private, 4), address, number);
    }
    if structure.next != Some(target.component) {
        builder.jump(target.label, &[]);
    }
}

/// Ends a node with a jump to one of two others. A side that only leaves is tested first, and the other follows it.
pub fn branch(graph: &mut impl Graph, condition: Value, yes: Node, no: Node) {
    let (builder, structure) = graph.parts();
    let leaves =
        |node: Node| structure.targets[node].last().is_some_and(|target| structure.next != Some(target.component));
    let (condition, first, second) =
        if leaves(no) { (builder.unary(UnaryOp::Not, condition), no, yes) } else { (condition, yes, no) };
    let is_guard = leaves(first);
    builder.open_if(condition);
    finish(graph, first);
    if is_guard {
        graph.parts().0.close();
        return finish(graph, second);
    }
    graph.parts().0.otherwise();
    finish(graph, second);
    graph.parts().0.close();
}

fn emit_component(graph: &mut impl Graph, mut index: usize) {
    loop {
        let component = &mut graph.parts().1.components[index];
        let (node, inside) = (component.entries[0], component.inside.take());
        let followers = std::mem::take(&mut component.followers);
        if inside.is_none() {
            graph.emit_start(node);
        }
        let last = emit_followed(graph, &followers, |graph| match inside {
            Some((starts, shared)) => emit_loop(graph, index, &starts, &shared),
            None => graph.emit_jumps(node),
        });
        // A long run of nodes is a chain of last followers, which would be too deep to recur on.
        let Some(last) = last else { return };
        index = last;
    }
}

/// Emits `head` inside a block for each follower, and each follower but the last after its block. Gives the last.
fn emit_followed<G: Graph>(graph: &mut G, followers: &[usize], head: impl FnOnce(&mut G)) -> Option<usize> {
    followers.iter().rev().for_each(|&follower| open_target(graph, follower));
    head(graph);
    let (&last, others) = followers.split_last()?;
    for &follower in others {
        close_target(graph, follower);
        emit_component(graph, follower);
    }
    close_target(graph, last);
    Some(last)
}

fn emit_loop(graph: &mut impl Graph, index: usize, starts: &[usize], shared: &[usize]) {
    let (builder, structure) = graph.parts();
    let (label, after) = (builder.open_loop(&[]).0, structure.next);
    after.inspect(|&component| structure.add_target(Target { label, component, outer_next: after }));
    open_target(graph, index);
    if let Some(last) = emit_followed(graph, shared, |graph| emit_entries(graph, starts)) {
        emit_component(graph, last);
    }
    close_target(graph, index);
    match after {
        Some(component) => close_target(graph, component),
        None => _ = graph.parts().0.close(),
    }
}

/// Starts a loop's turn at the entry that the selector names.
fn emit_entries(graph: &mut impl Graph, starts: &[usize]) {
    let (&last, others) = starts.split_last().expect("a loop has an entry");
    for &start in others {
        let (builder, structure) = graph.parts();
        let (address, node) = (selector(builder, structure), structure.components[start].entries[0]);
        let chosen = builder.load(Access::new(Space::Private, 4), Type::I32, address);
        let number = builder.constant(Type::I32, node as u64);
        let is_chosen = builder.compare(CompareOp::Eq, chosen, number);
        builder.open_if(is_chosen);
        let outer = structure.next.take();
        emit_component(graph, start);
        let (builder, structure) = graph.parts();
        builder.close();
        structure.next = outer;
    }
    emit_component(graph, last);
}

/// Opens the block that a component follows.
fn open_target(graph: &mut impl Graph, component: usize) {
    let (builder, structure) = graph.parts();
    let outer_next = structure.next.replace(component);
    structure.add_target(Target { label: builder.open_block(), component, outer_next });
}

fn close_target(graph: &mut impl Graph, component: usize) {
    let (builder, structure) = graph.parts();
    builder.close();
    for &entry in &structure.components[component].entries {
        structure.next = structure.targets[entry].pop().and_then(|target| target.outer_next);
    }
}

fn selector(builder: &mut Builder, structure: &mut Structure) -> Value {
    let slot =
        *structure.selector.get_or_insert_with(|| builder.slot(SlotData { size: 4, align: 4, space: Space::Private }));
    builder.emit(Op::SlotAddr(slot), Type::I64, &[])
}

/// The nearest common dominator of two groups. A dominator always has the lower number.
fn meet(dominators: &[Option<usize>], mut a: Option<usize>, mut b: Option<usize>) -> Option<usize> {
    while a != b {
        let later = if a? > b? { &mut a } else { &mut b };
        *later = dominators[(*later)?];
    }
    a
}

/// The strongly connected components that the roots reach, in topological order, and each node's place among them.
/// This is the path-based algorithm, with a stack of its own.
fn strong_components(edges: &[Vec<Node>], roots: &[Node]) -> (Vec<Vec<Node>>, FxHashMap<Node, usize>) {
    let mut groups: Vec<Vec<Node>> = Vec::new();
    // Where each visited node stands in `open`, until its group is complete.
    let mut places: FxHashMap<Node, Option<usize>> = FxHashMap::default();
    let (mut open, mut boundaries): (Vec<Node>, Vec<usize>) = (Vec::new(), Vec::new());
    let mut path: Vec<(Option<Node>, &[Node])> = vec![(None, roots)];
    while let Some((node, rest)) = path.last_mut() {
        // Later successors are visited first, which leaves earlier ones first in the order.
        if let Some(&next) = rest.split_off_last() {
            match places.get(&next) {
                Some(&Some(place)) => boundaries.truncate(boundaries.partition_point(|&boundary| boundary <= place)),
                Some(None) => {}
                None => {
                    places.insert(next, Some(open.len()));
                    boundaries.push(open.len());
                    open.push(next);
                    path.push((Some(next), &edges[next]));
                }
            }
            continue;
        }
        if let Some(start) = node.and_then(|node| boundaries.pop_if(|&mut boundary| open[boundary] == node)) {
            let group = open.split_off(start);
            places.extend(group.iter().map(|&member| (member, None)));
            groups.push(group);
        }
        path.pop();
    }
    groups.reverse();
    let group_of =
        groups.iter().enumerate().flat_map(|(group, nodes)| nodes.iter().map(move |&node| (node, group))).collect();
    (groups, group_of)
}

/// An inclusive range of a switch's values, as the bits of its type, and what to do for them.
pub struct Case<T> {
    pub low: u64,
    pub high: u64,
    pub target: T,
}

/// Finds a value among sorted cases by halving, and calls `go` in the `if` for the one that holds it. Control passes on
/// if there is none.
pub fn emit_cases<G: Graph, T: Copy>(
    graph: &mut G,
    value: Value,
    is_signed: bool,
    cases: &[Case<T>],
    go: &impl Fn(&mut G, T),
) {
    /// Up to here, a test for each case takes no more comparisons than halving does.
    const MOST_IN_A_ROW: usize = 4;
    let ty = graph.parts().0.ty(value);
    if cases.len() > MOST_IN_A_ROW {
        let (builder, (lower, upper)) = (graph.parts().0, cases.split_at(cases.len() / 2));
        let middle = builder.constant(ty, upper[0].low);
        let is_lower = builder.compare(if is_signed { CompareOp::SLt } else { CompareOp::ULt }, value, middle);
        builder.open_if(is_lower);
        emit_cases(graph, value, is_signed, lower, go);
        graph.parts().0.otherwise();
        emit_cases(graph, value, is_signed, upper, go);
        graph.parts().0.close();
        return;
    }
    for case in cases {
        let builder = graph.parts().0;
        let low = builder.constant(ty, case.low);
        let is_taken = if case.low == case.high {
            builder.compare(CompareOp::Eq, value, low)
        } else {
            let span = builder.constant(ty, case.high.wrapping_sub(case.low));
            let distance = builder.binary(BinaryOp::Sub, value, low);
            builder.compare(CompareOp::ULe, distance, span)
        };
        builder.open_if(is_taken);
        go(graph, case.target);
        graph.parts().0.close();
    }
}
