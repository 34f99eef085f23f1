//! Small questions about the tree that several passes ask.

use super::visit::{self, Use, Visitor};
use super::*;

impl Program {
    pub fn has_processes(&self) -> bool {
        self.routines.values().any(|routine| visit::any_statement(&routine.body, Stmt::is_creation))
    }
}

impl Stmt {
    /// The sequences of statements directly inside this one.
    pub fn bodies(&self) -> Vec<&[Stmt]> {
        struct Bodies<'a>(Vec<&'a [Stmt]>);
        impl<'a> Visitor<'a> for Bodies<'a> {
            fn statements(&mut self, statements: &'a [Stmt]) {
                self.0.push(statements);
            }

            fn expression(&mut self, _: &'a Expr) {}
        }
        let mut bodies = Bodies(Vec::new());
        bodies.statement(self);
        bodies.0
    }

    pub fn bodies_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        fn of_child(child: &mut Child) -> Vec<&mut Vec<Stmt>> {
            match &mut child.work {
                Work::Statements { body, .. } => vec![body],
                Work::Call(_) => Vec::new(),
            }
        }
        match &mut self.kind {
            StmtKind::If { then, otherwise, .. } => vec![then, otherwise],
            StmtKind::Case { arms, otherwise, .. } => {
                arms.iter_mut().map(|arm| &mut arm.body).chain(otherwise).collect()
            }
            StmtKind::While { body, .. }
            | StmtKind::Repeat { body, .. }
            | StmtKind::For(For { body, .. })
            | StmtKind::Block { body, .. }
            | StmtKind::With { body, .. } => vec![body],
            StmtKind::Forall(forall) => of_child(&mut forall.child),
            StmtKind::Fork(child) => of_child(child),
            StmtKind::Assign { .. }
            | StmtKind::Call(_)
            | StmtKind::Label(_)
            | StmtKind::Goto(_)
            | StmtKind::Read { .. }
            | StmtKind::Write { .. } => Vec::new(),
        }
    }

    /// The variables that come into being with this statement, and are gone after it.
    pub fn declares(&self) -> Vec<VariableId> {
        let private = |child: &Child| match &child.work {
            Work::Statements { private, .. } => private.clone(),
            Work::Call(_) => Vec::new(),
        };
        match &self.kind {
            StmtKind::Block { locals, .. } => locals.clone(),
            StmtKind::With { alias, .. } => vec![*alias],
            StmtKind::Forall(forall) => [vec![forall.index], private(&forall.child)].concat(),
            StmtKind::Fork(child) => private(child),
            _ => Vec::new(),
        }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, StmtKind::For(_) | StmtKind::While { .. } | StmtKind::Repeat { .. })
    }

    /// Whether it is a loop, or holds one.
    pub fn has_loop(&self) -> bool {
        self.any(Stmt::is_loop)
    }

    /// Whether it is a FORALL or a FORK.
    pub fn is_creation(&self) -> bool {
        matches!(self.kind, StmtKind::Forall(_) | StmtKind::Fork(_))
    }

    /// How many statements it is, with all that lie in it.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.each(|_| size += 1);
        size
    }

    /// The index of a FOR, or the variable that an assignment sets whole.
    pub fn assigned_variable(&self) -> Option<VariableId> {
        self.as_for().map(|it| it.index).or_else(|| self.as_assignment()?.0.whole())
    }

    pub fn as_assignment(&self) -> Option<(&Place, &Expr)> {
        match &self.kind {
            StmtKind::Assign { place, value } => Some((place, value)),
            _ => None,
        }
    }

    /// Whether it, or a statement in it, names the variable.
    pub fn mentions(&self, variable: VariableId) -> bool {
        self.any(|it| {
            it.as_for().is_some_and(|it| it.index == variable) || it.own_places().iter().any(|it| it.root == variable)
        })
    }

    /// Whether it is sure to read or assign a place that passes the test, unless it fails first.
    pub fn always_reaches(&self, test: &dyn Fn(&Place) -> bool) -> bool {
        let in_every_arm = || self.bodies().iter().all(|arm| arm.iter().any(|it| it.always_reaches(test)));
        match &self.kind {
            StmtKind::Assign { place, value } => place.always_reaches(test) || value.always_reaches(test),
            StmtKind::If { condition: value, .. } | StmtKind::Case { selector: value, .. } => {
                value.always_reaches(test) || in_every_arm()
            }
            _ => false,
        }
    }

    /// The places that it names, without those of the statements in it.
    pub fn own_places(&self) -> Vec<&Place> {
        let mut places = Places(Vec::new());
        places.statement(self);
        places.0
    }

    pub fn as_for(&self) -> Option<&For> {
        match &self.kind {
            StmtKind::For(counted) => Some(counted),
            _ => None,
        }
    }
}

struct Places<'a>(Vec<&'a Place>);

impl<'a> Visitor<'a> for Places<'a> {
    fn statements(&mut self, _: &'a [Stmt]) {}

    fn place(&mut self, place: &'a Place, _: Use) {
        visit::walk_place(self, place);
        self.0.push(place);
    }
}

impl Expr {
    /// Every place that it names, those in subscripts and arguments too.
    pub fn places(&self) -> Vec<&Place> {
        let mut places = Places(Vec::new());
        places.expression(self);
        places.0
    }

    pub fn mentions(&self, variable: VariableId) -> bool {
        self.places().iter().any(|place| place.root == variable)
    }

    /// Whether evaluating it can change nothing: it calls nothing, and looks at no file's buffer.
    pub fn is_pure(&self) -> bool {
        visit::calls(|v| v.expression(self)).is_empty() && !self.places().iter().any(|place| place.is_in_buffer())
    }

    /// Whether it is only sums and products of constants and whole variables.
    pub fn is_polynomial(&self) -> bool {
        match &self.kind {
            _ if self.constant.is_some() => true,
            ExprKind::Load(place) => place.steps.is_empty(),
            ExprKind::Unary(UnaryOp::Neg, a) => a.is_polynomial(),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b) => {
                a.is_polynomial() && b.is_polynomial()
            }
            _ => false,
        }
    }

    /// The variable, if it is nothing but the value of one.
    pub fn as_variable(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Load(place) => place.whole(),
            _ => None,
        }
    }

    /// An AND or an OR may stop before it comes to a place, which may then not exist.
    pub fn always_reaches(&self, test: &dyn Fn(&Place) -> bool) -> bool {
        match &self.kind {
            ExprKind::Load(place) => place.always_reaches(test),
            ExprKind::Unary(_, a) | ExprKind::Narrow(a) | ExprKind::AndThen(a, _) | ExprKind::OrElse(a, _) => {
                a.always_reaches(test)
            }
            ExprKind::Binary(_, a, b) => a.always_reaches(test) || b.always_reaches(test),
            _ => false,
        }
    }

    /// The parts that AND joins, in order.
    pub fn conjuncts(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::AndThen(a, b) => [a.conjuncts(), b.conjuncts()].concat(),
            _ => vec![self],
        }
    }

    /// As something plus a constant, which may be 0.
    pub fn as_offset(&self) -> (&Expr, Word) {
        let split = match &self.kind {
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b) => {
                b.constant.and_then(|it| op.apply(0, it)).map(|it| (&**a, it))
            }
            _ => None,
        };
        split.unwrap_or((self, 0))
    }

    pub fn is_load_of(&self, place: &Place) -> bool {
        matches!(&self.kind, ExprKind::Load(it) if it.is_same(place))
    }

    /// Whether the two are sure to have one value when they are evaluated in one state.
    pub fn is_same(&self, other: &Expr) -> bool {
        match (&self.kind, &other.kind) {
            _ if self.constant.is_some() => self.constant == other.constant,
            (ExprKind::Load(a), ExprKind::Load(b)) => a.is_same(b),
            (ExprKind::Narrow(a), ExprKind::Narrow(b)) => self.ty == other.ty && a.is_same(b),
            (ExprKind::Unary(f, a), ExprKind::Unary(g, b)) => f == g && a.is_same(b),
            (ExprKind::Binary(f, a, b), ExprKind::Binary(g, c, d)) => f == g && a.is_same(c) && b.is_same(d),
            _ => false,
        }
    }
}

impl Place {
    pub fn subscripts(&self) -> impl Iterator<Item = &Expr> {
        self.steps.iter().filter_map(|step| match &step.selector {
            Selector::Index(subscript) => Some(subscript),
            _ => None,
        })
    }

    fn always_reaches(&self, test: &dyn Fn(&Place) -> bool) -> bool {
        test(self) || self.subscripts().any(|subscript| subscript.always_reaches(test))
    }

    /// Whether a subscript mentions the variable.
    pub fn varies_with(&self, variable: VariableId) -> bool {
        self.subscripts().any(|subscript| subscript.mentions(variable))
    }

    pub fn is_in_buffer(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.selector, Selector::Buffer))
    }

    pub fn is_same(&self, other: &Place) -> bool {
        let agree = |(a, b): (&Step, &Step)| match (&a.selector, &b.selector) {
            (Selector::Index(a), Selector::Index(b)) => a.is_same(b),
            (Selector::Field(a), Selector::Field(b)) => a == b,
            (Selector::Target, Selector::Target) => true,
            _ => false,
        };
        self.root == other.root
            && self.steps.len() == other.steps.len()
            && self.steps.iter().zip(&other.steps).all(agree)
    }
}

impl Step {
    /// Whether it is a subscript that mentions a variable.
    pub fn names(&self, variable: VariableId) -> bool {
        matches!(&self.selector, Selector::Index(subscript) if subscript.mentions(variable))
    }
}
