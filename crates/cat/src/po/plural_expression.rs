//! The C expression in a `Plural-Forms` header, which maps a number to the index of its form.

/// These bound the recursion of parsing and evaluation. Real expressions stay far below both.
const MAX_EXPRESSION_BYTES: usize = 2_000;
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The binary operators with their precedence. A symbol comes before its prefixes.
const OPERATORS: [(&str, Operator, u8); 13] = [
    ("||", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::NotEqual, 3),
    ("<=", Operator::LessOrEqual, 4),
    (">=", Operator::GreaterOrEqual, 4),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

pub(super) enum PluralExpression {
    Variable,
    Constant(u64),
    Not(Box<Self>),
    Binary { operator: Operator, left: Box<Self>, right: Box<Self> },
    Conditional { condition: Box<Self>, if_true: Box<Self>, if_false: Box<Self> },
}

struct Parser<'a> {
    /// The unparsed text, without leading whitespace.
    remainder: &'a str,
}

impl Parser<'_> {
    fn consume_symbol(&mut self, symbol: &str) -> bool {
        let suffix = self.remainder.strip_prefix(symbol);
        self.remainder = suffix.map_or(self.remainder, str::trim_start);
        suffix.is_some()
    }

    fn parse_conditional(&mut self, depth: usize) -> Option<PluralExpression> {
        let condition = self.parse_binary(1, depth)?;
        if !self.consume_symbol("?") {
            return Some(condition);
        }
        let if_true = self.parse_conditional(depth + 1)?.into();
        self.consume_symbol(":").then_some(())?;
        let if_false = self.parse_conditional(depth + 1)?.into();
        Some(PluralExpression::Conditional { condition: condition.into(), if_true, if_false })
    }

    fn parse_binary(&mut self, min_precedence: u8, depth: usize) -> Option<PluralExpression> {
        let mut left = self.parse_operand(depth)?;
        while let Some(&(symbol, operator, precedence)) =
            OPERATORS.iter().find(|(symbol, ..)| self.remainder.starts_with(symbol))
            && precedence >= min_precedence
        {
            self.consume_symbol(symbol);
            let right = self.parse_binary(precedence + 1, depth + 1)?.into();
            left = PluralExpression::Binary { operator, left: left.into(), right };
        }
        Some(left)
    }

    fn parse_operand(&mut self, depth: usize) -> Option<PluralExpression> {
        if depth > MAX_DEPTH {
            None
        } else if self.consume_symbol("n") {
            Some(PluralExpression::Variable)
        } else if self.consume_symbol("!") {
            Some(PluralExpression::Not(self.parse_operand(depth + 1)?.into()))
        } else if self.consume_symbol("(") {
            let expression = self.parse_conditional(depth + 1)?;
            self.consume_symbol(")").then_some(expression)
        } else {
            let digit_count = self.remainder.bytes().take_while(u8::is_ascii_digit).count();
            let digits = &self.remainder[..digit_count];
            self.consume_symbol(digits);
            digits.parse().ok().map(PluralExpression::Constant)
        }
    }
}

impl PluralExpression {
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_EXPRESSION_BYTES {
            return None;
        }
        let mut parser = Parser { remainder: text.trim_start() };
        let expression = parser.parse_conditional(0)?;
        parser.remainder.is_empty().then_some(expression)
    }

    /// Evaluates the expression for `n` in unsigned arithmetic. `None` is a division by zero.
    pub fn evaluate(&self, n: u64) -> Option<u64> {
        match self {
            Self::Variable => Some(n),
            Self::Constant(value) => Some(*value),
            Self::Not(operand) => Some((operand.evaluate(n)? == 0).into()),
            Self::Conditional { condition, if_true, if_false } => {
                if condition.evaluate(n)? != 0 {
                    if_true.evaluate(n)
                } else {
                    if_false.evaluate(n)
                }
            }
            Self::Binary { operator, left, right } => match (operator, left.evaluate(n)?) {
                (Operator::Or, 1..) => Some(1),
                (Operator::And, 0) => Some(0),
                (_, left_value) => operator.apply(left_value, right.evaluate(n)?),
            },
        }
    }
}

impl Operator {
    fn apply(self, left: u64, right: u64) -> Option<u64> {
        Some(match self {
            Self::Or => (left != 0 || right != 0).into(),
            Self::And => (left != 0 && right != 0).into(),
            Self::Equal => (left == right).into(),
            Self::NotEqual => (left != right).into(),
            Self::LessOrEqual => (left <= right).into(),
            Self::GreaterOrEqual => (left >= right).into(),
            Self::Less => (left < right).into(),
            Self::Greater => (left > right).into(),
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right)?,
            Self::Remainder => left.checked_rem(right)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const RUSSIAN: &str =
        "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)";

    fn evaluate_text(text: &str, n: u64) -> Option<u64> {
        PluralExpression::parse(text)?.evaluate(n)
    }

    #[test]
    fn operators_have_the_precedence_and_associativity_of_c() {
        for (text, expected) in [
            ("1 + 2 * 3", 7),
            ("9 - 3 - 2", 4),
            ("1 || 0 && 0", 1),
            ("!n == 1", 1),
            ("2 < 3 == 1", 1),
            ("n && 1 / n", 0),
            ("1 ? 2 : 0 ? 3 : 4", 2),
        ] {
            assert_eq!(evaluate_text(text, 0), Some(expected), "{text}");
        }
    }

    #[test]
    fn nesting_and_length_are_limited() {
        assert_eq!(evaluate_text(&format!("{}n{}", "(".repeat(900), ")".repeat(900)), 1), None);
        assert_eq!(evaluate_text(&format!("{}n", "n+".repeat(999)), 1), Some(1000));
        assert_eq!(evaluate_text(&format!("{}n", "n+".repeat(1000)), 1), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..<_>::default() })]

        #[test]
        fn russian_rule_matches_reference(n in 0..5000u64) {
            let expected = match (n % 10, n % 100) {
                (_, 11..=14) => 2,
                (1, _) => 0,
                (2..=4, _) => 1,
                _ => 2,
            };
            prop_assert_eq!(evaluate_text(RUSSIAN, n), Some(expected));
        }

        #[test]
        fn parentheses_do_not_change_a_result(text in "[n0-9]([-+*/%<>!?:é ]{1,2}[n0-9]){0,4}", n in 0..9u64) {
            prop_assert_eq!(evaluate_text(&format!("({text})"), n), evaluate_text(&text, n));
        }
    }
}
