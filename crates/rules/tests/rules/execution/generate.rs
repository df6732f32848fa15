//! Random contracts, full of branches that only look decided.
//!
//! Values stay below four, so that conditions often hold. Every block starts with a numbered step of its own, a write
//! to `marks[n]` or a call of `hook.note(n)`, which shows afterwards that the block ran.

use fastrand::Rng;

pub(super) const ENTRY_POINTS: usize = 6;
pub(super) const MAX_MARKS: usize = 1000;
const HELPERS: usize = 2;
const STATEMENTS: usize = 7;
const MAX_NESTING: usize = 2;

/// `Hook` logs each call, and some of its functions call back. `Child` does so from its constructor.
pub(super) const NEIGHBOURS: &str = "
interface Poked { function poke(uint n) external; }
contract Hook {
    event Noted(uint mark);
    uint turn;
    function note(uint mark) external { emit Noted(mark); }
    function callBack(uint mark) external { emit Noted(mark); Poked(msg.sender).poke(++turn); }
    function mayFail(uint mark, uint n) external returns (uint) { require(n % 2 == 0, 'odd'); emit Noted(mark); return n; }
}
contract Child {
    event Noted(uint mark);
    constructor(uint mark) { emit Noted(mark); Poked(msg.sender).poke(mark); }
}";

const STATE: &str = "
    struct Pair { uint x; uint y; }
    struct Club { uint size; Pair inner; mapping(uint => uint) members; }
    uint a; uint b; uint64 low; uint64 high; bool flag;
    mapping(uint => uint) held; Pair pair; Club club; uint[] list;
    function(uint, uint, Pair memory) internal returns (uint) stored = helper0;
    function(uint) external told;
    Hook immutable hook = new Hook();
    constructor() { told = hook.note; }
    event CalledBack();
    function poke(uint n) external {
        emit CalledBack();
        a = n % 4; low = uint64(n / 2 % 4); flag = n % 2 == 0; held[n % 2] = n / 2 % 4; pair.y = n % 3;
        club.members[0] = n % 4; club.inner.x = n / 3 % 4; list.push(n);
    }
    function bump(Pair memory copy) internal pure { copy.x = (copy.x + 1) % 4; }
    function bumpStored(Pair storage same) internal { same.x = (same.x + 1) % 4; }";

const LOCALS: &str = "uint u; uint v = 1; Pair memory same = t; uint[2] memory row;";

const PLACES: [&str; 19] = [
    "a",
    "a",
    "b",
    "u",
    "u",
    "v",
    "t.x",
    "t.y",
    "same.x",
    "row[0]",
    "row[p % 2]",
    "held[0]",
    "held[p % 2]",
    "held[q % 2]",
    "pair.x",
    "pair.y",
    "club.size",
    "club.inner.x",
    "club.members[0]",
];
const READ_ONLY: [&str; 5] = ["p", "q", "uint(low)", "uint(high)", "list.length"];

pub(super) struct Generator {
    random: Rng,
    marks: usize,
    /// How many helpers the current function may call. None calls a later one, so that every run ends.
    helpers: usize,
    /// The place that the last statement set, which the next condition is likely to test.
    focus: &'static str,
}

impl Generator {
    pub(super) fn contract(name: &str, seed: u64) -> String {
        let mut generator = Self { random: Rng::with_seed(seed), marks: 0, helpers: 0, focus: "a" };
        let mut members = format!("uint[{MAX_MARKS}] marks; {STATE}\n");
        for index in 0..HELPERS {
            let body = generator.body();
            let signature = "(uint p, uint q, Pair memory t) internal returns (uint result)";
            members += &format!("function helper{index}{signature} {{ {body} result = u; }}\n");
            generator.helpers += 1;
        }
        let (deep, own) = (generator.mark(), generator.mark());
        members += &format!(
            "function descend(uint n) internal {{ if (n == 2) {{ {deep} }} else {{ b = n; descend(n + 1); }} }}
            function own(uint p, uint q) external returns (uint) {{
                require(msg.sender == address(this)); {own} require(p != 3); return helper0(p, q, Pair(0, 0));
            }}\n"
        );
        for index in 0..ENTRY_POINTS {
            let body = generator.body();
            members +=
                &format!("function run{index}(uint p, uint q) external {{ uint result; Pair memory t; {body} }}\n");
        }
        assert!(generator.marks <= MAX_MARKS);
        format!("contract {name} {{ {members} }}\n")
    }

    fn body(&mut self) -> String {
        let statements: Vec<_> = (0..STATEMENTS).map(|_| self.statement(0, false) + &self.probe()).collect();
        format!("{LOCALS}\n{}", statements.join("\n"))
    }

    fn next_mark(&mut self) -> usize {
        self.marks += 1;
        self.marks - 1
    }

    fn mark(&mut self) -> String {
        format!("marks[{}] += 1;", self.next_mark())
    }

    /// A branch that is dropped if the evaluator is wrong about the place that was last set.
    fn probe(&mut self) -> String {
        let step = if self.random.u8(..8) == 0 { format!("hook.note({});", self.next_mark()) } else { self.mark() };
        let focus = self.focus;
        format!(" if ({focus} == {}) {{ {step} }} else {{ {} }}", self.number(), self.mark())
    }

    fn number(&mut self) -> u8 {
        self.random.u8(..3)
    }

    fn place(&mut self) -> &'static str {
        if self.random.bool() {
            self.focus = self.random.choice(PLACES).unwrap();
        }
        self.focus
    }

    fn value(&mut self) -> String {
        match self.random.u8(..8) {
            0..=3 => self.number().to_string(),
            4 => self.random.choice(READ_ONLY).unwrap().into(),
            5 => self.random.choice(PLACES).unwrap().into(),
            6 => format!("({} + 1) % 4", self.focus),
            _ => format!("({} ? {} : {})", self.condition(), self.value(), self.value()),
        }
    }

    fn condition(&mut self) -> String {
        let focus = self.focus;
        match self.random.u8(..8) {
            0 => "flag".into(),
            1 => format!("{} < {}", self.random.choice(READ_ONLY).unwrap(), self.number()),
            2 => format!("{focus} != {}", self.random.choice(PLACES).unwrap()),
            3 => format!(
                "(p == 1 {} ({} = {}) == 1)",
                self.random.choice(["&&", "||"]).unwrap(),
                self.place(),
                self.number()
            ),
            4 => format!("q == {}", self.number()),
            _ => format!("{focus} == {}", self.number()),
        }
    }

    fn block(&mut self, nesting: usize, in_loop: bool) -> String {
        let (first, probe) = (self.mark(), self.probe());
        let statements: String = (0..self.random.usize(1..=2)).map(|_| self.statement(nesting + 1, in_loop)).collect();
        format!("{{ {first} {probe} {statements} }}")
    }

    fn statement(&mut self, nesting: usize, in_loop: bool) -> String {
        match self.random.u8(..12) {
            0..=2 if nesting < MAX_NESTING => self.compound(nesting, in_loop),
            3 | 4 => self.outside_call(),
            5 if self.helpers > 0 => self.inside_call(),
            6 => self.assembly(),
            7 => self.whole_write(),
            8 if nesting > 0 => {
                let exits: &[_] =
                    if in_loop { &["break;", "continue;"] } else { &["revert();", "assembly { stop() }"] };
                format!("if ({}) {{ {} }}", self.condition(), self.random.choice(exits).unwrap())
            }
            _ => format!("{} = {};", self.place(), self.value()),
        }
    }

    fn compound(&mut self, nesting: usize, in_loop: bool) -> String {
        let (set, i) = (format!("{} = {};", self.place(), self.number()), format!("i{nesting}"));
        let step = format!("{0} = ({0} + 1) % 4;", self.focus);
        match self.random.u8(..6) {
            0 => format!("{set} for (uint {i}; {i} < 3; {i}++) {{ {} {step} }}", self.block(nesting, true)),
            1 => format!("{set} {{ uint {i}; while ({i}++ < q) {} v = {i}; }}", self.block(nesting, true)),
            2 => format!("{set} {{ uint {i}; do {} while (++{i} < 2); }}", self.block(nesting, true)),
            3 => format!(
                "try hook.mayFail({}, p) returns (uint) {} catch Error(string memory why) {{ if (bytes(why).length > 0) {} }}",
                self.next_mark(),
                self.block(nesting, in_loop),
                self.block(nesting, in_loop)
            ),
            _ => format!(
                "if ({}) {} else {}",
                self.condition(),
                self.block(nesting, in_loop),
                self.block(nesting, in_loop)
            ),
        }
    }

    fn outside_call(&mut self) -> String {
        let (set, mark) = (format!("{} = {};", self.place(), self.number()), self.next_mark());
        let focus = self.focus;
        match self.random.u8(..6) {
            0 => format!("{set} new Child({mark});"),
            1 => format!("{set} (p == 0 ? hook.note : hook.callBack)({mark});"),
            2 => format!("told = hook.callBack; {set} told({mark});"),
            3 => format!("{set} address(hook).call(abi.encodeCall(hook.callBack, ({mark})));"),
            4 => format!("v = {focus}; hook.callBack({mark}); if (v != {focus}) {{ {} }}", self.mark()),
            _ => format!("{set} hook.callBack({mark});"),
        }
    }

    fn inside_call(&mut self) -> String {
        let [first, second] = [(); 2].map(|()| format!("helper{}", self.random.usize(..self.helpers)));
        let args = format!("({}, q, t)", self.value());
        let is_entry_point = self.helpers == HELPERS;
        match self.random.u8(..8) {
            0 => format!("u = (q == 0 ? {first} : {second}){args};"),
            1 => format!("u = [{first}, {second}][p % 2]{args};"),
            2 if is_entry_point => format!("if (q == 1) stored = {first}; u = stored{args};"),
            3 if is_entry_point => format!("u = this.own({} % 3, q);", self.value()),
            4 if is_entry_point => {
                format!("try this.own(p, q) returns (uint got) {{ u = got; }} catch {{ {} }}", self.mark())
            }
            5 if is_entry_point => "descend(0);".into(),
            _ => format!("u = {first}{args};"),
        }
    }

    fn assembly(&mut self) -> String {
        let (n, m) = (self.number(), self.number());
        let (focus, before, code) = match self.random.u8(..7) {
            0 => ("u", "high = 1;", format!("sstore(low.slot, or(shl(64, {n}), {m}))")),
            1 => ("b", "b = 1;", format!("sstore(add(a.slot, 1), {n})")),
            2 => ("a", "a = 1;", format!("sstore({MAX_MARKS}, {n})")),
            3 => ("pair.y", "pair.y = 1;", format!("sstore(add(pair.slot, 1), {n})")),
            4 => {
                ("held[0]", "held[0] = 1;", format!("mstore(0, 0) mstore(32, held.slot) sstore(keccak256(0, 64), {n})"))
            }
            5 => ("t.y", "t.y = 1;", format!("mstore(add(t, 32), {n})")),
            _ => ("v", "low = 2;", "v := and(sload(low.slot), 0xff)".into()),
        };
        self.focus = focus;
        format!("{before} assembly {{ {code} }} u = high;")
    }

    fn whole_write(&mut self) -> String {
        let statements = [
            ("club.members[0]", "club.members[0] = 1; delete club;"),
            ("pair.x", "pair = t;"),
            ("pair.x", "bumpStored(pair);"),
            ("club.inner.x", "bumpStored(q == 0 ? pair : club.inner);"),
            ("pair.x", "pair.x = 0; bump(pair);"),
            ("t.x", "bump(same);"),
            ("same.x", "bump(t);"),
            ("t.x", "same = Pair(0, 1); same.x = 2;"),
            ("same.x", "club.inner.x = 1; same = club.inner; club.inner.x = 2;"),
            ("held[p % 2]", "held[p % 2] = 0; held[q % 2] = 1;"),
        ];
        let (focus, statement) = self.random.choice(statements).unwrap();
        self.focus = focus;
        statement.into()
    }
}
