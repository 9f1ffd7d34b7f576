//! A filter for hot loops.

/// Keeps the items for which a condition holds, without branching on it.
pub struct Sieve<T> {
    items: Vec<T>,
    len: usize,
}

impl<T: Copy> Sieve<T> {
    /// Has room for `capacity` items; `filler` is never seen.
    pub fn new(capacity: usize, filler: T) -> Sieve<T> {
        Sieve { items: vec![filler; capacity + 1], len: 0 }
    }

    #[inline]
    pub fn push_if(&mut self, condition: bool, item: T) {
        self.items[self.len] = item;
        self.len += usize::from(condition);
    }

    pub fn finish(mut self) -> Vec<T> {
        self.items.truncate(self.len);
        self.items
    }
}
