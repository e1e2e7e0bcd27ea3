//! Shares equal values between objects. The replicas of a workload have the same labels and requests, and a large
//! cluster has 150,000 Pods.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

/// A full pool starts again. Its values live on in the objects, so a command that runs for days keeps nothing more.
const CAPACITY: usize = 3000;

pub struct Pool<T: ?Sized>(RefCell<HashSet<Arc<T>>>);

impl<T: ?Sized> Default for Pool<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: ?Sized + Eq + Hash> Pool<T> {
    pub fn share(&self, value: impl Borrow<T> + Into<Arc<T>>) -> Arc<T> {
        let mut values = self.0.borrow_mut();
        if let Some(known) = values.get(value.borrow()) {
            return Arc::clone(known);
        }
        if values.len() >= CAPACITY {
            values.clear();
        }
        let value = value.into();
        values.insert(Arc::clone(&value));
        value
    }
}

/// Returns a copy of the text that other objects may hold too.
pub fn shared(text: &str) -> Arc<str> {
    thread_local! {
        static TEXTS: Pool<str> = Pool::default();
    }
    TEXTS.with(|pool| pool.share(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_memory_until_the_pool_starts_again() {
        let pool = Pool::<usize>::default();
        let first = pool.share(0);
        assert!(Arc::ptr_eq(&first, &pool.share(0)));
        for number in 1..=CAPACITY {
            assert_eq!(*pool.share(number), number);
        }
        assert_eq!(Arc::strong_count(&first), 1);
    }
}
