//! Control flow graphs and their dominators.

use smallvec::{SmallVec, smallvec};

use super::Block;

/// A table for blocks. Most shaders have so few that allocating it would take longer than filling it.
pub type Few<T> = SmallVec<[T; 12]>;

/// Sorts as the pair does, with one comparison.
#[inline]
pub fn sort_key(major: u32, minor: u32) -> u64 {
    u64::from(major) << u32::BITS | u64::from(minor)
}

/// Each from a block to a block.
pub type Edges = SmallVec<[(Block, Block); 32]>;

fn collect(edges: impl Iterator<Item = (Block, Block)>) -> Edges {
    let mut list = Edges::new();
    edges.for_each(|edge| list.push(edge));
    list
}

/// A list for each block: of other blocks, as a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph<T = Block> {
    starts: Few<u32>,
    targets: Few<T>,
}

impl<T: Copy + Default> Graph<T> {
    /// Each block's edges keep the order that they are given in.
    pub fn of_edges(blocks: usize, edges: &[(Block, T)]) -> Self {
        Self::sorted(blocks, edges.iter().copied())
    }

    fn sorted(blocks: usize, edges: impl DoubleEndedIterator<Item = (Block, T)> + ExactSizeIterator + Clone) -> Self {
        let mut graph = Self { starts: smallvec![0; blocks + 1], targets: smallvec![T::default(); edges.len()] };
        let (starts, targets) = (graph.starts.as_mut_slice(), graph.targets.as_mut_slice());
        for (from, _) in edges.clone() {
            starts[from.index()] += 1;
        }
        // Each is the end of its list first, and filling that from the back moves it to the start.
        let mut end = 0;
        for start in &mut *starts {
            end += *start;
            *start = end;
        }
        for (from, to) in edges.rev() {
            starts[from.index()] -= 1;
            targets[starts[from.index()] as usize] = to;
        }
        graph
    }

    pub fn block_count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub fn edges(&self, block: Block) -> &[T] {
        let starts = self.starts.as_slice();
        &self.targets.as_slice()[starts[block.index()] as usize..starts[block.index() + 1] as usize]
    }
}

impl Graph {
    pub fn new(blocks: usize, edges: impl Iterator<Item = (Block, Block)> + Clone) -> Self {
        Self::of_edges(blocks, &collect(edges))
    }

    /// With each edge turned round.
    pub fn of_reversed_edges(blocks: usize, edges: &[(Block, Block)]) -> Self {
        Self::sorted(blocks, edges.iter().map(|&(from, to)| (to, from)))
    }

    /// The blocks that `root` reaches. Where the order is free, an earlier edge's target comes first.
    pub fn reverse_postorder(&self, root: Block) -> Vec<Block> {
        let mut seen: SmallVec<[bool; 64]> = smallvec![false; self.block_count()];
        let (seen, mut order) = (seen.as_mut_slice(), Vec::with_capacity(self.block_count()));
        // The blocks above the current one, each with the edges that are still to be followed.
        let mut path: Few<(Block, &[Block])> = SmallVec::new();
        let mut current = Some((root, self.edges(root)));
        seen[root.index()] = true;
        while let Some((block, edges)) = current {
            current = match edges.split_last() {
                Some((&next, rest)) if seen[next.index()] => Some((block, rest)),
                Some((&next, rest)) => {
                    seen[next.index()] = true;
                    path.push((block, rest));
                    Some((next, self.edges(next)))
                }
                None => {
                    order.push(block);
                    path.pop()
                }
            };
        }
        order.reverse();
        order
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cfg {
    pub successors: Graph,
    pub predecessors: Graph,
}

impl Cfg {
    pub fn new(blocks: usize, edges: impl Iterator<Item = (Block, Block)> + Clone) -> Self {
        Self::of_edges(blocks, &collect(edges))
    }

    pub fn of_edges(blocks: usize, edges: &[(Block, Block)]) -> Self {
        Self { successors: Graph::of_edges(blocks, edges), predecessors: Graph::of_reversed_edges(blocks, edges) }
    }

    pub fn dominators(&self) -> Dominators {
        Dominators::new(self, Block::ENTRY)
    }

    /// The graph with every edge turned round, and its root: an added last block that leads to each block that returns.
    /// Dominators in it are post-dominators here.
    pub fn reversed(&self) -> (Self, Block) {
        let exit = Block(self.successors.block_count() as u32);
        let mut edges = Edges::new();
        for block in (0..exit.0).map(Block) {
            let successors = self.successors.edges(block);
            for &successor in if successors.is_empty() { std::slice::from_ref(&exit) } else { successors } {
                edges.push((successor, block));
            }
        }
        (Self::of_edges(exit.index() + 1, &edges), exit)
    }
}

/// Finds the nearest common ancestor of many nodes of a tree, and climbs no path twice to do so.
pub struct AncestorSearch {
    /// For each node, the last search that has passed it.
    passed_by: Few<usize>,
    searches: usize,
}

impl AncestorSearch {
    pub fn new(nodes: usize) -> Self {
        Self { passed_by: smallvec![0; nodes], searches: 0 }
    }

    /// Each node's number must be greater than its parent's.
    pub fn find(&mut self, nodes: impl Iterator<Item = usize>, parent: impl Fn(usize) -> usize) -> Option<usize> {
        self.searches += 1;
        nodes.reduce(|mut found, mut next| {
            while found != next && self.passed_by[next] != self.searches {
                let lower = if found > next { &mut found } else { &mut next };
                self.passed_by[*lower] = self.searches;
                *lower = parent(*lower);
            }
            found
        })
    }
}

const UNREACHED: u32 = u32::MAX;

/// The dominator tree of the blocks that a root reaches.
#[derive(Clone, Debug)]
pub struct Dominators {
    order: Vec<Block>,
    nodes: Vec<TreeNode>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: Option<Block>,
    /// In reverse postorder.
    position: u32,
    /// In a preorder walk of the tree, where its `size - 1` descendants follow it.
    preorder: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg, root: Block) -> Self {
        let order = cfg.successors.reverse_postorder(root);
        let mut nodes =
            vec![TreeNode { parent: None, position: UNREACHED, preorder: 0, size: 1 }; cfg.successors.block_count()];
        order.iter().enumerate().for_each(|(position, block)| nodes[block.index()].position = position as u32);
        let mut tree = Self { order, nodes };
        tree.find_parents(cfg, root);
        tree.number_in_preorder();
        tree
    }

    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    fn find_parents(&mut self, cfg: &Cfg, root: Block) {
        let mut ancestors = AncestorSearch::new(self.nodes.len());
        let (mut changed, mut has_cycle) = (true, false);
        while std::mem::take(&mut changed) {
            for position in 1..self.order.len() {
                let (block, predecessors) = (self.order[position], cfg.predecessors.edges(self.order[position]));
                let position_of = |block: &Block| self.nodes[block.index()].position as usize;
                let parent = if let [only] = predecessors {
                    Some(*only)
                } else {
                    has_cycle |= predecessors.iter().any(|&from| self.reaches(from) && position_of(&from) >= position);
                    let known = predecessors.iter().filter(|&&from| from == root || self.parent(from).is_some());
                    let parent_of = |position: usize| self.parent(self.order[position]).as_ref().map_or(0, position_of);
                    ancestors.find(known.map(position_of), parent_of).map(|position| self.order[position])
                };
                changed |= std::mem::replace(&mut self.nodes[block.index()].parent, parent) != parent;
            }
            // Without one, each block has come after all of its predecessors.
            changed &= has_cycle;
        }
    }

    fn number_in_preorder(&mut self) {
        for &block in self.order.iter().rev() {
            let node = self.nodes[block.index()];
            if let Some(parent) = node.parent {
                // For now, the distance from the parent.
                self.nodes[block.index()].preorder = self.nodes[parent.index()].size;
                self.nodes[parent.index()].size += node.size;
            }
        }
        for &block in &self.order {
            if let Some(parent) = self.nodes[block.index()].parent {
                self.nodes[block.index()].preorder += self.nodes[parent.index()].preorder;
            }
        }
    }

    /// The nearest block that dominates both of two reached blocks.
    pub fn common_ancestor(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.nodes[a.index()].position < self.nodes[b.index()].position {
                std::mem::swap(&mut a, &mut b);
            }
            a = self.parent(a).unwrap_or(b);
        }
        a
    }

    /// The reached blocks in reverse postorder.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The reached blocks, each followed at once by those that it dominates.
    pub fn preorder(&self) -> Vec<Block> {
        let mut blocks = self.order.clone();
        self.order.iter().for_each(|&block| blocks[self.nodes[block.index()].preorder as usize] = block);
        blocks
    }

    #[inline]
    pub fn reaches(&self, block: Block) -> bool {
        self.nodes[block.index()].position != UNREACHED
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// A reached block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (top, node) = (self.nodes[above.index()], self.nodes[below.index()]);
        self.reaches(above) && self.reaches(below) && node.preorder.wrapping_sub(top.preorder) < top.size
    }

    /// For each block, the blocks where its dominance ends. In a reversed graph, those are the branches that decide
    /// whether it runs.
    pub fn frontiers(&self, cfg: &Cfg) -> Graph {
        let mut last_join: Few<Option<Block>> = smallvec![None; self.nodes.len()];
        let mut edges = Edges::new();
        for &join in &self.order {
            for &predecessor in cfg.predecessors.edges(join).iter().filter(|&&block| self.reaches(block)) {
                let above = std::iter::successors(Some(predecessor), |&block| self.parent(block));
                for block in above.take_while(|&block| Some(block) != self.parent(join)) {
                    if last_join[block.index()].replace(join) == Some(join) {
                        break;
                    }
                    edges.push((block, join));
                }
            }
        }
        Graph::of_edges(self.nodes.len(), &edges)
    }
}
