//! The three versions that go into a merge, and the rule that the side that changed wins.

use std::ops::{Index, IndexMut};

/// Names one of the three versions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Base,
    X,
    Y,
}

impl Role {
    pub const ALL: [Role; 3] = [Role::Base, Role::X, Role::Y];
    pub const SIDES: [Role; 2] = [Role::X, Role::Y];
}

/// One value for the base, and one for each side.
#[derive(Clone, Copy, Debug, Default)]
pub struct Versions<T> {
    pub base: T,
    pub x: T,
    pub y: T,
}

impl<T> Versions<T> {
    pub fn from_fn(value: impl Fn(Role) -> T) -> Versions<T> {
        Versions {
            base: value(Role::Base),
            x: value(Role::X),
            y: value(Role::Y),
        }
    }

    pub fn map<'a, U>(&'a self, convert: impl Fn(&'a T) -> U) -> Versions<U> {
        Versions::from_fn(|role| convert(&self[role]))
    }
}

impl<T: PartialEq> Versions<T> {
    /// [`three_way`] of these values.
    pub fn agreed(self) -> Option<T> {
        three_way(self.base, self.x, self.y)
    }

    /// The side whose value [`three_way`] picks, which is `x` if the two are equal.
    pub fn winner(&self) -> Option<Role> {
        let value = three_way(&self.base, &self.x, &self.y)?;
        Some(if *value == self.x { Role::X } else { Role::Y })
    }
}

impl<T> Index<Role> for Versions<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        match role {
            Role::Base => &self.base,
            Role::X => &self.x,
            Role::Y => &self.y,
        }
    }
}

impl<T> IndexMut<Role> for Versions<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        match role {
            Role::Base => &mut self.base,
            Role::X => &mut self.x,
            Role::Y => &mut self.y,
        }
    }
}

/// The value of the side that changed. `None` if both changed, each in its own way.
///
/// With a base of 1, the sides 1 and 2 give 2, the sides 2 and 2 give 2, and 2 and 3 give `None`.
pub fn three_way<T: PartialEq>(base: T, x: T, y: T) -> Option<T> {
    if x == base || x == y {
        Some(y)
    } else if y == base {
        Some(x)
    } else {
        None
    }
}

/// As [`three_way`], for a value that the base may lack. The sides must then be equal.
pub fn three_way_optional_base<T: PartialEq>(base: Option<T>, x: T, y: T) -> Option<T> {
    three_way(base, Some(x), Some(y)).flatten()
}
