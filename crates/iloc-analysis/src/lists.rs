//! Many short lists in one allocation.

/// A list for each key in `0..keys`.
#[derive(Clone, Debug)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups `(key, item)` pairs by key, keeping their order.
    pub fn group(keys: usize, pairs: &[(u32, T)]) -> Lists<T> {
        let mut starts = vec![0u32; keys + 1];
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Lists { starts, items }
    }

    /// The lists that lie between successive `starts`, which run from 0 to the number of items.
    pub(crate) fn from_starts(starts: Vec<u32>, items: Vec<T>) -> Lists<T> {
        Lists { starts, items }
    }

    /// Every list, by key.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        (0..self.key_count()).map(|key| self.of(key))
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }

    /// Where the list for `key` lies among all items.
    #[inline]
    pub fn range(&self, key: usize) -> std::ops::Range<usize> {
        self.starts[key] as usize..self.starts[key + 1] as usize
    }

    pub fn sort_each(&mut self)
    where
        T: Ord,
    {
        for bounds in self.starts.windows(2).filter(|bounds| bounds[1] - bounds[0] > 1) {
            self.items[bounds[0] as usize..bounds[1] as usize].sort();
        }
    }

    #[inline]
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Every item, by key.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }
}
