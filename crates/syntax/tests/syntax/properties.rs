//! What holds for any text.

use miesc_syntax::{Lexer, MAX_ERRORS, SourceText, Token, TokenKind, VersionRange, parse};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use semver::Version;

use crate::{FIXTURES, Role, nodes};

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn fixture() -> impl Strategy<Value = &'static str> {
    select(FIXTURES.map(|(_, text)| text).to_vec())
}

fn token_texts(text: &str) -> Vec<&str> {
    Lexer::new(text).filter(|token| token.kind != TokenKind::Comment).map(|token| &text[token.span.range()]).collect()
}

/// A fixture in which some tokens are dropped, and some replaced by others of its own.
fn damaged_fixture() -> impl Strategy<Value = String> {
    (fixture(), prop::collection::vec(any::<(Index, Option<Index>)>(), 1..60)).prop_map(|(original, edits)| {
        let tokens: Vec<Token> = Lexer::new(original).collect();
        let mut edits: Vec<_> = edits.into_iter().map(|(at, with)| (at.get(&tokens).span, with)).collect();
        edits.sort_by_key(|&(span, _)| std::cmp::Reverse(span));
        edits.dedup_by_key(|&mut (span, _)| span);
        let mut text = original.to_owned();
        for (span, with) in edits {
            text.replace_range(span.range(), with.map_or("", |with| &original[with.get(&tokens).span.range()]));
        }
        text
    })
}

fn assert_well_formed(text: &str) {
    let mut offset = 0;
    for Token { span, .. } in Lexer::new(text) {
        assert!(text[offset..span.start as usize].trim_ascii().is_empty() && span.start < span.end);
        offset = span.end as usize;
    }
    assert!(text[offset..].trim_ascii().is_empty());

    let parsed = parse(text);
    assert!(parsed.errors.len() <= MAX_ERRORS);
    assert!(parsed.errors.is_sorted_by_key(|error| error.span));
    assert!(parsed.errors.iter().all(|error| text.get(error.span.range()).is_some() && error.message.is_ascii()));
    for node in nodes(&parsed.unit) {
        assert!(text.get(node.span.range()).is_some_and(|text| !text.is_empty()), "{:?}", node.span);
        assert!(node.parent.is_none_or(|parent| parent.contains(node.span)), "{:?}", node.span);
        assert!(node.role != Role::Invalid || !parsed.errors.is_empty());
    }
}

fn version_range() -> impl Strategy<Value = VersionRange> {
    let comparison = "(|=|<|<=|>|>=|\\^|~)[01](\\.[0-3x](\\.[0-3])?)?";
    let pattern = format!("{comparison}( (\\|\\| )?{comparison}){{0,3}}");
    prop::string::string_regex(&pattern).unwrap().prop_map(|text| VersionRange::parse(&text).unwrap())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes_give_a_well_formed_tree(bytes in any::<Vec<u8>>()) {
        assert_well_formed(SourceText::decode(&bytes).as_str());
    }

    #[test]
    fn fragments_of_literals_give_a_well_formed_tree(tail in "(hex|unicode|[\"'\\\\/*xue_.01é\r\n -]){0,24}") {
        assert_well_formed(&format!("uint constant a = {tail}"));
    }

    #[test]
    fn damaged_source_gives_a_well_formed_tree(text in damaged_fixture()) {
        assert_well_formed(&text);
    }

    #[test]
    fn truncated_source_gives_a_well_formed_tree(text in fixture(), length: Index) {
        assert_well_formed(&text[..text.floor_char_boundary(length.index(text.len()))]);
    }

    #[test]
    fn intersection_admits_what_both_ranges_admit(a in version_range(), b in version_range()) {
        let both = a.intersect(&b);
        for version in (0..75).map(|n| Version::new(n / 25, n / 5 % 5, n % 5)) {
            prop_assert_eq!(both.contains(&version), a.contains(&version) && b.contains(&version));
        }
        prop_assert_eq!(VersionRange::parse(&both.to_string()), Ok(both));
    }
}

#[test]
fn layout_and_comments_do_not_change_the_tree() {
    let shape = |text: &str| {
        let parsed = parse(text);
        assert_eq!(parsed.errors, []);
        nodes(&parsed.unit).iter().map(|node| (node.role, node.depth)).collect::<Vec<_>>()
    };
    for (_, text) in FIXTURES {
        for gap in [" ", "\r\n", "\t/* é */", " // }\r"] {
            assert_eq!(shape(&token_texts(text).join(gap)), shape(text));
        }
    }
}
