//! Describes the nodes of solc's JSON syntax tree.

use miesc_syntax::Span;
use serde_json::Value;

use super::Fact;

/// Fields whose nodes are only names, which the description of their parent holds.
const NAMES: [&str; 10] = [
    "baseName",
    "documentation",
    "functionList",
    "functionName",
    "libraryName",
    "modifierName",
    "overrides",
    "pathNode",
    "symbolAliases",
    "variableNames",
];

pub(super) fn facts(tree: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    collect(tree, &mut facts);
    facts
}

fn collect(value: &Value, facts: &mut Vec<Fact>) {
    match value {
        Value::Array(elements) => elements.iter().for_each(|element| collect(element, facts)),
        Value::Object(fields) => {
            facts.extend(describe(value).map(|description| (span(value), description)));
            if value["nodeType"] != "ElementaryTypeNameExpression" {
                let children = fields.iter().filter(|(field, _)| !NAMES.contains(&field.as_str()));
                children.for_each(|(_, child)| collect(child, facts));
            }
        }
        _ => {}
    }
}

fn span(node: &Value) -> Span {
    let mut numbers = text(&node["src"]).split(':').map(|number| number.parse::<u32>().unwrap());
    let start = numbers.next().unwrap();
    Span::new(start, start + numbers.next().unwrap())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn each<'a, T>(list: &'a Value, describe: impl Fn(&'a Value) -> T) -> Vec<T> {
    list.as_array().into_iter().flatten().map(describe).collect()
}

fn names(list: &Value) -> Vec<&str> {
    each(list, name)
}

fn name(node: &Value) -> &str {
    text(node.get("pathNode").unwrap_or(node).get("name").unwrap_or(node))
}

fn present(list: &Value) -> Vec<bool> {
    each(list, |element| !element.is_null())
}

fn describe(node: &Value) -> Option<String> {
    let kind = node["nodeType"].as_str()?;
    let field = |name| text(&node[name]);
    let has = |name| !node[name].is_null();
    let is = |name| node[name] == true;
    let overrides = has("overrides").then(|| names(&node["overrides"]["overrides"]));
    let details = match kind {
        "SourceUnit" | "ParameterList" | "EnumValue" | "StorageLayoutSpecifier" | "YulTypedName" => return None,
        "PragmaDirective" => each(&node["literals"], text).concat(),
        "ImportDirective" => {
            let aliases = each(&node["symbolAliases"], |symbol| text(&symbol["local"]));
            format!("{} {} {aliases:?}", field("file"), field("unitAlias"))
        }
        "UsingForDirective" => {
            let functions = each(&node["functionList"], |entry| {
                (name(entry.get("function").unwrap_or(&entry["definition"])), text(&entry["operator"]))
            });
            let attached = if has("libraryName") { vec![(name(&node["libraryName"]), "")] } else { functions };
            format!("{attached:?} {}", is("global"))
        }
        "ContractDefinition" => {
            format!("{} {}", if is("abstract") { "abstract" } else { field("contractKind") }, field("name"))
        }
        "InheritanceSpecifier" => name(&node["baseName"]).to_owned(),
        "ModifierInvocation" => name(&node["modifierName"]).to_owned(),
        "FunctionDefinition" => {
            let role = if is("isConstructor") { "constructor" } else { node["kind"].as_str().unwrap_or("fallback") };
            let name = if field("name").is_empty() { role } else { field("name") };
            // Since 0.7, a constructor's visibility is not written but worked out.
            let visibility = if name == "constructor" { "" } else { field("visibility") };
            format!("{name} {visibility} {} {} {overrides:?}", field("stateMutability"), is("virtual"))
        }
        "ModifierDefinition" => format!("{} {} {overrides:?}", field("name"), is("virtual")),
        "VariableDeclaration" if is("stateVariable") || is("constant") => {
            let storage = match (is("constant"), field("mutability"), field("storageLocation")) {
                (true, ..) => "constant",
                (_, "immutable", _) => "immutable",
                (.., "transient") => "transient",
                _ => "persistent",
            };
            format!("{} {} {storage} {overrides:?}", field("name"), field("visibility"))
        }
        "VariableDeclaration" => format!("{} {} {}", field("name"), field("storageLocation"), is("indexed")),
        "StructDefinition" | "EventDefinition" | "ErrorDefinition" => format!("{} {}", field("name"), is("anonymous")),
        "EnumDefinition" => format!("{} {:?}", field("name"), names(&node["members"])),
        "UserDefinedValueTypeDefinition" | "UserDefinedTypeName" | "Identifier" | "YulIdentifier" => name(node).into(),
        "ElementaryTypeName" | "ElementaryTypeNameExpression" => {
            let resolved = text(&node["typeDescriptions"]["typeString"]);
            resolved.trim_start_matches("type(").trim_end_matches(')').trim_end_matches(" storage pointer").to_owned()
        }
        "FunctionTypeName" => format!("{} {}", field("visibility"), field("stateMutability")),
        // 0.4 lists no assignments when there is no value.
        "VariableDeclarationStatement" if !has("initialValue") => format!("{:?}", present(&node["declarations"])),
        "VariableDeclarationStatement" => format!("{:?}", present(&node["assignments"])),
        "ForStatement" => format!("{:?}", ["initializationExpression", "condition", "loopExpression"].map(has)),
        "TryCatchClause" => field("errorName").to_owned(),
        "Literal" if field("kind") == "number" => format!("{} {}", field("value"), field("subdenomination")),
        "Literal" if field("kind") != "bool" => field("hexValue").to_owned(),
        "Literal" => field("value").to_owned(),
        "YulLiteral" => if field("kind") == "string" { "string" } else { field("value") }.to_owned(),
        "TupleExpression" => format!("{} {:?}", is("isInlineArray"), present(&node["components"])),
        "MemberAccess" => field("memberName").to_owned(),
        "IndexRangeAccess" => format!("{:?}", ["startExpression", "endExpression"].map(has)),
        "FunctionCall" | "FunctionCallOptions" => format!("{:?}", names(&node["names"])),
        "UnaryOperation" => format!("{} {}", field("operator"), is("prefix")),
        "BinaryOperation" | "Assignment" => field("operator").to_owned(),
        "YulVariableDeclaration" => format!("{:?}", names(&node["variables"])),
        "YulAssignment" => format!("{:?}", names(&node["variableNames"])),
        "YulFunctionCall" => name(&node["functionName"]).to_owned(),
        "YulFunctionDefinition" => {
            format!("{} {:?} {:?}", field("name"), names(&node["parameters"]), names(&node["returnVariables"]))
        }
        _ => String::new(),
    };
    Some(format!("{kind}({details})"))
}
