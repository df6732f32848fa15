//! Functions as callers see them.

use crate::Model;
use crate::model::{ContractId, FunctionId, Site};
use miesc_syntax::Loc;
use miesc_syntax::ast::{Elementary, FunctionKind, Variable};

use crate::constant::keccak;
use crate::layout::{Layouts, Ty};

/// Nested structs can unfold to a signature of any length. Past these limits it is left out.
const MAX_TYPE_LENGTH: usize = 4096;
const MAX_DEPTH: usize = 32;

/// A public function or a getter.
pub struct Method {
    /// As `transfer(address,uint256)`.
    pub signature: String,
    /// As `bool`, or `uint256,address` for several.
    pub returns: String,
    /// `None` for a getter.
    pub function: Option<FunctionId>,
    pub loc: Loc,
}

impl Method {
    pub fn selector(&self) -> u32 {
        selector(&self.signature)
    }
}

pub fn selector(signature: &str) -> u32 {
    (keccak(signature.as_bytes()) >> 224_usize).to()
}

/// Those that a contract has code for, and whose types are all known.
pub fn methods(model: &Model, contract: ContractId) -> Vec<Method> {
    let layouts = Layouts::new(model);
    let functions = model.effective_functions(contract).into_iter().map(|id| &model[id]);
    let functions = functions.filter(|it| it.is_entry() && it.kind == FunctionKind::Function && it.ast.body.is_some());
    let functions = functions.filter_map(|function| {
        let signature = format!("{}({})", function.name(), list(&layouts, function.site, &function.ast.params)?);
        let returns = list(&layouts, function.site, &function.ast.returns)?;
        Some(Method { signature, returns, function: Some(function.id), loc: function.header() })
    });
    let getters = model.state_variables(contract).map(|id| &model[id]).filter(|variable| variable.is_public());
    let getters = getters.filter_map(|variable| {
        let (mut ty, mut keys) = (layouts.resolve(variable.site, &variable.ast.ty).ok()?, Vec::new());
        loop {
            let (key, inner) = match ty {
                Ty::Mapping { key, value } => (canonical(&layouts, &key, 0)?, value),
                Ty::Array { element, .. } => ("uint256".to_owned(), element),
                _ => break,
            };
            keys.push(key);
            ty = *inner;
        }
        let (signature, returns) = (format!("{}({})", variable.name(), keys.join(",")), canonical(&layouts, &ty, 0));
        Some(Method { signature, returns: returns.unwrap_or_default(), function: None, loc: variable.loc() })
    });
    functions.chain(getters).collect()
}

/// The canonical types of parameters, between commas.
pub fn list(layouts: &Layouts, site: Site, variables: &[Variable]) -> Option<String> {
    let types = variables.iter().map(|variable| canonical(layouts, &layouts.resolve(site, &variable.ty).ok()?, 0));
    Some(types.collect::<Option<Vec<_>>>()?.join(","))
}

fn canonical(layouts: &Layouts, ty: &Ty, depth: usize) -> Option<String> {
    let inner = |ty: &Ty| canonical(layouts, ty, Some(depth + 1).filter(|&depth| depth < MAX_DEPTH)?);
    let text = match ty {
        Ty::Elementary(Elementary::Address { .. }) | Ty::Contract(_) => "address".to_owned(),
        Ty::Elementary(elementary) | Ty::Value(_, elementary) => elementary.to_string().replace(" payable", ""),
        Ty::Enum(_) => "uint8".to_owned(),
        Ty::Function { .. } => "function".to_owned(),
        Ty::Array { element, length } => {
            format!("{}[{}]", inner(element)?, length.map(|it| it.to_string()).unwrap_or_default())
        }
        Ty::Struct(id) => {
            let record = layouts.record(*id).ok()?;
            let fields = record.items.iter().map(|field| inner(&field.ty));
            format!("({})", fields.collect::<Option<Vec<_>>>()?.join(","))
        }
        Ty::Mapping { .. } => return None,
    };
    (text.len() <= MAX_TYPE_LENGTH).then_some(text)
}
