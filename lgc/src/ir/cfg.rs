//! Control flow graphs and their dominators.

use smallvec::{SmallVec, smallvec};

use super::Block;

/// Most shaders have so few blocks that allocating their graphs would take longer than building them.
type Few<T> = SmallVec<[T; 8]>;

/// A list of blocks for each block.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    starts: Few<u32>,
    targets: Few<Block>,
}

impl Graph {
    /// Each block's edges keep the order that they are given in.
    pub fn new(blocks: usize, edges: impl Iterator<Item = (Block, Block)> + Clone) -> Self {
        // Counted two places up, so that filling moves each start to where it belongs.
        let mut starts: Few<u32> = smallvec![0; blocks + 2];
        let counts = starts.as_mut_slice();
        edges.clone().for_each(|(from, _)| counts[from.index() + 2] += 1);
        (2..counts.len()).for_each(|index| counts[index] += counts[index - 1]);
        let mut targets: Few<Block> = smallvec![Block::ENTRY; counts[blocks + 1] as usize];
        edges.for_each(|(from, to)| {
            let next = &mut counts[from.index() + 1];
            targets[*next as usize] = to;
            *next += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub fn edges(&self, block: Block) -> &[Block] {
        &self.targets[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The blocks that `root` reaches. Where the order is free, an earlier edge's target comes first.
    pub fn reverse_postorder(&self, root: Block) -> Vec<Block> {
        let mut seen: Few<bool> = smallvec![false; self.block_count()];
        let mut order = Vec::with_capacity(seen.len());
        let mut path: Few<_> = smallvec![(root, self.edges(root))];
        seen[root.index()] = true;
        while let Some((block, edges)) = path.pop() {
            let Some((&next, rest)) = edges.split_last() else {
                order.push(block);
                continue;
            };
            path.push((block, rest));
            if !std::mem::replace(&mut seen[next.index()], true) {
                path.push((next, self.edges(next)));
            }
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
        Self {
            successors: Graph::new(blocks, edges.clone()),
            predecessors: Graph::new(blocks, edges.map(|(from, to)| (to, from))),
        }
    }

    pub fn dominators(&self) -> Dominators {
        Dominators::new(self, Block::ENTRY)
    }

    /// The graph with every edge turned round, and its root: an added last block that leads to each block that returns.
    /// Dominators in it are post-dominators here.
    pub fn reversed(&self) -> (Self, Block) {
        let exit = Block(self.successors.block_count() as u32);
        let edges = (0..exit.0).map(Block).flat_map(|block| {
            let successors = self.successors.edges(block);
            successors.iter().copied().chain(successors.is_empty().then_some(exit)).map(move |to| (to, block))
        });
        (Self::new(exit.index() + 1, edges), exit)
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
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for position in 1..self.order.len() {
                let block = self.order[position];
                let known = cfg.predecessors.edges(block).iter().filter(|&&p| p == root || self.parent(p).is_some());
                let parent_of = |position: usize| {
                    self.parent(self.order[position]).map_or(0, |parent| self.nodes[parent.index()].position as usize)
                };
                let parent = ancestors.find(known.map(|block| self.nodes[block.index()].position as usize), parent_of);
                let parent = parent.map(|position| self.order[position]);
                changed |= std::mem::replace(&mut self.nodes[block.index()].parent, parent) != parent;
            }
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

    pub fn reaches(&self, block: Block) -> bool {
        self.nodes[block.index()].position != UNREACHED
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// A reached block dominates itself.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (top, node) = (self.nodes[above.index()], self.nodes[below.index()]);
        self.reaches(above) && self.reaches(below) && node.preorder.wrapping_sub(top.preorder) < top.size
    }

    /// For each block, the blocks where its dominance ends. In a reversed graph, those are the branches that decide
    /// whether it runs.
    pub fn frontiers(&self, cfg: &Cfg) -> Graph {
        let mut last_join = vec![None; self.nodes.len()];
        let mut edges = Vec::new();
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
        Graph::new(self.nodes.len(), edges.iter().copied())
    }
}
