//! What a name stands for: how long that lasts, and what else it may be after a branch.

use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use crate::shell::effects::Value;

/// How many of a name's earlier values are kept at most. Each use of it runs them all.
const MAX_CHOICES: usize = 16;

/// The branches and subshells around a command, numbered in the order of their start.
#[derive(Default)]
pub struct Branches {
    open: Vec<usize>,
    started: usize,
}

impl Branches {
    pub fn enter(&mut self) {
        self.started += 1;
        self.open.push(self.started);
    }

    pub fn leave(&mut self) {
        self.open.pop();
    }

    /// `value`, given here in place of `earlier`.
    pub fn bind<T>(&self, value: T, earlier: Option<Binding<T>>) -> Binding<T> {
        let branch = self.open.last().copied().unwrap_or(0);
        let mut earlier = earlier.map(|mut it| {
            if successors(Some(&it), |it| it.earlier.as_deref()).count() > MAX_CHOICES {
                it.earlier = None;
            }
            Rc::new(it)
        });
        // What this branch gave, or one inside it, is surely gone.
        while let Some(replaced) = earlier.take_if(|it| it.branch >= branch) {
            earlier.clone_from(&replaced.earlier);
        }
        Binding {
            value,
            is_default: false,
            branch,
            earlier,
        }
    }

    /// All that the name may stand for here, the latest first. `None` is that it was never bound.
    pub fn choices<'b, T>(&self, binding: &'b Binding<T>) -> Vec<Option<&'b T>> {
        let is_sure =
            |it: &Binding<T>| it.branch == 0 || self.open.binary_search(&it.branch).is_ok();
        let chain = successors(Some(Some(binding)), |it| {
            Some(it.filter(|it| !is_sure(it))?.earlier.as_deref())
        });
        chain.map(|it| Some(&it?.value)).collect()
    }
}

#[derive(Clone)]
pub struct Binding<T> {
    pub value: T,
    /// Whether `${name:=word}` gave it.
    pub is_default: bool,
    branch: usize,
    /// What holds if that branch is not taken.
    earlier: Option<Rc<Self>>,
}

/// A scalar is a list of one.
pub type Variable = Binding<Vec<Value>>;
/// Variables as they were before something hid them for a while.
pub type Hidden = Vec<(String, Option<Variable>)>;

/// `@` holds the positional parameters.
#[derive(Default)]
pub struct Variables {
    now: HashMap<String, Variable>,
    /// For each running subshell, the former state of what it has changed.
    outside: Vec<HashMap<String, Option<Variable>>>,
}

impl Variables {
    pub fn binding(&self, name: &str) -> Option<&Variable> {
        self.now.get(name)
    }

    pub fn get(&self, name: &str) -> Option<&Vec<Value>> {
        Some(&self.now.get(name)?.value)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Vec<Value>> {
        self.keep(name);
        Some(&mut self.now.get_mut(name)?.value)
    }

    pub fn take(&mut self, name: &str) -> Option<Variable> {
        self.keep(name);
        self.now.remove(name)
    }

    pub fn put(&mut self, name: &str, variable: Variable) {
        self.keep(name);
        self.now.insert(name.to_owned(), variable);
    }

    pub fn mark_default(&mut self, name: &str) {
        if let Some(variable) = self.now.get_mut(name) {
            variable.is_default = true;
        }
    }

    /// A download outlasts its subshell or its one command: there are too many ways in which it
    /// can still be used, such as an `export` in a function.
    pub fn outlasts(&self, name: &str) -> bool {
        let mut values = self.get(name).into_iter().flatten();
        name != "@" && values.any(|it| it.download().is_some())
    }

    pub fn restore(&mut self, hidden: Hidden) {
        for (name, variable) in hidden.into_iter().rev() {
            match variable {
                Some(variable) => self.put(&name, variable),
                None => drop(self.take(&name)),
            }
        }
    }

    pub fn fork(&mut self) {
        self.outside.push(HashMap::new());
    }

    /// Undoes all since the last `fork`, and gives the bytes that were copied for that.
    pub fn rejoin(&mut self) -> usize {
        let mut bytes = 0;
        for (name, variable) in self.outside.pop().into_iter().flatten() {
            bytes += variable.as_ref().map_or(0, |it| Value::weight(&it.value));
            match variable {
                _ if self.outlasts(&name) => None,
                Some(variable) => self.now.insert(name, variable),
                None => self.now.remove(&name),
            };
        }
        bytes
    }

    fn keep(&mut self, name: &str) {
        if let Some(outside) = self.outside.last_mut()
            && !outside.contains_key(name)
        {
            outside.insert(name.to_owned(), self.now.get(name).cloned());
        }
    }
}
