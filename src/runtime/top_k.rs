//! A concurrent list of the k entries with the highest keys.

use std::cmp::Ordering;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// An entry that is identified by a set of variants.
pub(crate) trait RankedEntry {
    /// Of two entries with equal keys, the one with lexicographically lower variants ranks first.
    fn variants(&self) -> &[u32];
}

/// The top entries by key, shared by all threads. The result does not depend on insertion order.
pub(crate) struct TopList<T> {
    get_key: fn(&T) -> f64,
    max_len: usize,
    /// The `f64` bits of [`Self::cutoff`].
    cutoff_bits: AtomicU64,
    /// Unsorted, and up to 25% longer than `max_len`, which amortises the cost of pruning.
    entries: Mutex<Vec<T>>,
}

impl<T: RankedEntry> TopList<T> {
    /// Creates a list of at most `max_len` entries whose keys are at least `min_key`.
    pub fn new(get_key: fn(&T) -> f64, max_len: usize, min_key: f64) -> Self {
        let cutoff_bits = AtomicU64::new(min_key.to_bits());
        Self { get_key, max_len, cutoff_bits, entries: Mutex::default() }
    }

    /// Creates a list that keeps only the best entry.
    pub fn with_single_entry(get_key: fn(&T) -> f64) -> Self {
        Self::new(get_key, 1, f64::NEG_INFINITY)
    }

    /// The lowest key that can still enter the list.
    #[inline]
    pub fn cutoff(&self) -> f64 {
        f64::from_bits(self.cutoff_bits.load(Relaxed))
    }

    /// Returns `Less` if `a` ranks before `b`.
    fn compare_entries(&self, a: &T, b: &T) -> Ordering {
        (self.get_key)(b).total_cmp(&(self.get_key)(a)).then_with(|| a.variants().cmp(b.variants()))
    }

    /// Returns the number of stored entries after inserting `entry`, or 0 if its key is below the
    /// cutoff.
    pub fn try_insert(&self, entry: T) -> usize {
        if (self.get_key)(&entry) < self.cutoff() {
            return 0;
        }
        let mut entries = self.entries.lock().expect("no thread panics while holding the lock");
        entries.push(entry);
        if entries.len() >= self.max_len.saturating_add(self.max_len / 4) {
            let (_, last_entry, _) =
                entries.select_nth_unstable_by(self.max_len - 1, |a, b| self.compare_entries(a, b));
            self.cutoff_bits.store((self.get_key)(last_entry).to_bits(), Relaxed);
            entries.truncate(self.max_len);
        }
        entries.len()
    }

    /// Returns at most `max_len` entries, in descending order of key.
    pub fn into_sorted_vec(mut self) -> Vec<T> {
        let entries = self.entries.get_mut().expect("no thread panics while holding the lock");
        let mut entries = std::mem::take(entries);
        entries.sort_unstable_by(|a, b| self.compare_entries(a, b));
        entries.truncate(self.max_len);
        entries
    }
}
