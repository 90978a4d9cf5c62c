//! Puts the blocks in the order that a wave runs them in.
//!
//! The order is a preorder of the dominator tree in which each loop's exits hang from its preheader. So every loop and
//! every subtree is contiguous, and the only backward edges are from each loop's one latch.

use std::ops::Range;

use lgc::ir::loops::{Loops, latches};
use lgc::ir::{AncestorSearch, Block, Edges, Few, Function, Graph};
use smallvec::{SmallVec, smallvec};

/// How many times as many nodes one arm of a branch must have for the other to go before it.
const LOPSIDED_RATIO: usize = 3;

/// A node's place in the order.
pub type Position = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Block(Block),
    /// Takes the edges into a loop. Its header is the next node.
    Preheader(Block),
    /// Takes the back edges of the loop that has this header, and is its last node.
    Latch(Block),
    /// Takes the returns, and is the last node of all.
    Exit,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub role: Role,
    /// Forward edges only, in the order of the block's terminator.
    pub targets: SmallVec<[Position; 2]>,
    pub parent: Position,
    /// The nodes of its subtree, itself included.
    pub size: usize,
}

pub struct Flow {
    pub nodes: Vec<Node>,
    /// For each block.
    positions: Vec<Position>,
    sources: Graph,
}

impl Flow {
    pub fn new(function: &Function, loops: &Loops) -> Self {
        let mut nodes = forward_graph(function, loops);
        let sources = sources_of(&nodes);
        find_parents(&mut nodes, &sources, loops);

        for index in (1..nodes.len()).rev() {
            let Node { parent, size, .. } = nodes[index];
            nodes[parent].size += size;
        }
        let renumbered = preorder(&nodes, &sources);
        let mut positions = vec![0; function.blocks().len()];
        for (node, &position) in nodes.iter_mut().zip(&renumbered) {
            node.parent = renumbered[node.parent];
            node.targets.iter_mut().for_each(|target| *target = renumbered[*target]);
            if let Role::Block(block) = node.role {
                positions[block.index()] = position;
            }
        }
        if renumbered.is_sorted() {
            return Self { nodes, positions, sources };
        }
        let mut ordered = nodes.clone();
        for (node, &position) in nodes.into_iter().zip(&renumbered) {
            ordered[position] = node;
        }
        Self { sources: sources_of(&ordered), nodes: ordered, positions }
    }

    #[inline]
    pub fn position(&self, block: Block) -> Position {
        self.positions[block.index()]
    }

    /// The nodes with a forward edge to `node`, in order.
    pub fn sources(&self, node: Position) -> impl Iterator<Item = Position> {
        self.sources.edges(Block(node as u32)).iter().map(|source| source.index())
    }

    pub fn after_subtree(&self, node: Position) -> Position {
        node + self.nodes[node].size
    }

    pub fn is_header(&self, node: Position) -> bool {
        node > 0 && matches!(self.nodes[node - 1].role, Role::Preheader(_))
    }

    /// The nodes where lanes on their way to `block` can meet: its own, or its preheader and latch.
    pub fn entrances(&self, block: Block) -> [Position; 2] {
        let node = self.position(block);
        if self.is_header(node) { [node - 1, self.after_subtree(node) - 1] } else { [node; 2] }
    }

    /// The places among the predecessors of `block` of those that lead to it through one of its entrances.
    pub fn edges_through(&self, function: &Function, block: Block, entrance: Position) -> Range<usize> {
        let count = function.predecessors(block).len();
        let forward = count - latches(function, block).len();
        if entrance <= self.position(block) { 0..forward } else { forward..count }
    }
}

/// The nodes in a topological order that follows the blocks'.
fn forward_graph(function: &Function, loops: &Loops) -> Vec<Node> {
    let count = function.blocks().len();
    let mut roles = Few::with_capacity(count + 1);
    let (mut entrance, mut latch): (Few<Position>, Few<Position>) = (smallvec![0; count], smallvec![0; count]);
    for block in function.blocks() {
        entrance[block.index()] = roles.len();
        if loops.is_header(block) {
            roles.push(Role::Preheader(block));
        }
        roles.push(Role::Block(block));
        for &target in function.terminator(block).successors() {
            if latches(function, target).last() == Some(&block) {
                latch[target.index()] = roles.len();
                roles.push(Role::Latch(target));
            }
        }
    }
    let exit = roles.len();
    roles.push(Role::Exit);
    let node = |(index, role): (usize, Role)| {
        let targets = match role {
            Role::Block(block) => match function.terminator(block).successors() {
                [] => smallvec![exit],
                targets => targets.iter().map(|&to| if to <= block { &latch } else { &entrance }[to.index()]).collect(),
            },
            Role::Preheader(_) => smallvec![index + 1],
            Role::Latch(_) | Role::Exit => SmallVec::new(),
        };
        Node { role, targets, parent: 0, size: 1 }
    };
    roles.iter().copied().enumerate().map(node).collect()
}

fn sources_of(nodes: &[Node]) -> Graph {
    let mut edges = Edges::new();
    for (from, node) in (0..).zip(nodes) {
        for &to in &node.targets {
            edges.push((Block(from), Block(to as u32)));
        }
    }
    Graph::of_reversed_edges(nodes.len(), &edges)
}

/// Each node's position. Children keep their order, but for a branch's arm that is far smaller than the one before it.
/// That goes first, or its lanes would hold a mask throughout the other: one for each case of a `switch`.
fn preorder(nodes: &[Node], sources: &Graph) -> Few<Position> {
    let small_arm = |index: usize| {
        let &[yes, no] = nodes[index].targets.as_slice() else { return None };
        let (first, second) = (yes.min(no), yes.max(no));
        let is_arm = |arm: usize| nodes[arm].parent == index && sources.edges(Block(arm as u32)).len() == 1;
        (is_arm(first) && is_arm(second) && nodes[first].size > LOPSIDED_RATIO * nodes[second].size).then_some(second)
    };
    let (mut positions, mut next_child): (Few<Position>, Few<Position>) =
        (smallvec![0; nodes.len()], smallvec![0; nodes.len()]);
    for (index, node) in nodes.iter().enumerate() {
        if index > 0 && positions[index] == 0 {
            positions[index] = next_child[node.parent];
            next_child[node.parent] += node.size;
        }
        next_child[index] = positions[index] + 1;
        if let Some(arm) = small_arm(index) {
            positions[arm] = next_child[index];
            next_child[index] += nodes[arm].size;
        }
    }
    positions
}

/// The exit stays a child of the entry, which keeps it last.
fn find_parents(nodes: &mut [Node], sources: &Graph, loops: &Loops) {
    let loop_of = |role: Role| match role {
        Role::Block(block) | Role::Latch(block) => loops.innermost(block),
        Role::Preheader(header) => loops.enclosing(header),
        Role::Exit => None,
    };
    let mut ancestors = AncestorSearch::new(nodes.len());
    for index in 1..nodes.len() - 1 {
        let sources = sources.edges(Block(index as u32)).iter().map(|source| source.index());
        let mut parent = ancestors.find(sources, |node| nodes[node].parent).unwrap_or(0);
        let own_loop = loop_of(nodes[index].role);
        while loop_of(nodes[parent].role).is_some_and(|header| !own_loop.is_some_and(|own| loops.contains(header, own)))
        {
            parent = nodes[parent].parent;
        }
        nodes[index].parent = parent;
    }
}
