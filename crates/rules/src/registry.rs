//! The analyzers that read source, and every rule, one a line.

use miesc_findings::Layer;
use miesc_views::threats::{self, Surface};

use crate::prelude::*;
use crate::{
    SourceAnalyzer, access, arithmetic, calls, chain, gas, hygiene, logic, markets, practices, signatures, storage,
    upgrades,
};

pub const ANALYZERS: &[SourceAnalyzer] = &[STATIC, UPGRADE_GUARD, THREAT_MODEL, GAS, BEST_PRACTICES];

pub const STATIC: SourceAnalyzer =
    SourceAnalyzer { rules: SECURITY_RULES, reports_coverage: true, ..SourceAnalyzer::new("static", Layer::Static) };

pub const UPGRADE_GUARD: SourceAnalyzer = SourceAnalyzer {
    rules: &[
        &upgrades::blocked_initializer::RULE,
        &upgrades::constructor_state::RULE,
        &upgrades::implementation_delegatecall::RULE,
        &upgrades::implementation_selfdestruct::RULE,
        &upgrades::incompatible_layout::RULE,
        &upgrades::initializable_implementation::RULE,
        &upgrades::lost_upgrade::RULE,
        &upgrades::misordered_parent_initializer::RULE,
        &upgrades::missed_parent_initializer::RULE,
        &upgrades::proxy_selector_clash::RULE,
        &upgrades::proxy_slot_clash::RULE,
        &upgrades::repeatable_initializer::RULE,
        &upgrades::repeated_parent_initializer::RULE,
        &upgrades::unguarded_upgrade::RULE,
    ],
    keep: upgrades::keep_part,
    describe: upgrades::note_parts,
    ..SourceAnalyzer::new("upgrade-guard", Layer::Review)
};

/// It adds a section to the report, and no findings.
const THREAT_MODEL: SourceAnalyzer = SourceAnalyzer {
    keep: |facts| Overview { surfaces: Surface::of(facts).into_iter().collect(), ..Overview::default() },
    describe: |overview, cx| cx.report_threat_model(threats::build(cx.model(), &overview.surfaces)),
    ..SourceAnalyzer::new("threat-model", Layer::Review)
};

pub const GAS: SourceAnalyzer = SourceAnalyzer {
    rules: &[&gas::loop_gas_limit::RULE],
    advice: &[
        &gas::could_be_calldata::RULE,
        &gas::could_be_constant::RULE,
        &gas::could_be_immutable::RULE,
        &gas::loose_packing::RULE,
        &gas::repeated_storage_read::RULE,
    ],
    keep: |facts| Overview { variables: gas::unchanging::verdicts(facts), ..Overview::default() },
    ..SourceAnalyzer::new("gas", Layer::Review)
};

pub const BEST_PRACTICES: SourceAnalyzer = SourceAnalyzer {
    rules: &[&practices::compiler_bug::RULE, &practices::token_standard::RULE],
    advice: &[
        &practices::dead_code::RULE,
        &practices::silent_admin_change::RULE,
        &practices::single_step_ownership::RULE,
        &practices::unchecked_address::RULE,
    ],
    ..SourceAnalyzer::new("best-practices", Layer::Review)
};

const SECURITY_RULES: &[&Rule] = &[
    &access::arbitrary_call::RULE,
    &access::arbitrary_transfer_from::RULE,
    &access::misnamed_constructor::RULE,
    &access::missing_guard::RULE,
    &access::open_role::RULE,
    &access::tx_origin::RULE,
    &access::unauthenticated_callback::RULE,
    &access::unprotected_approval::RULE,
    &access::unprotected_initializer::RULE,
    &access::unprotected_mint::RULE,
    &access::unprotected_selfdestruct::RULE,
    &access::unprotected_token_withdrawal::RULE,
    &access::unprotected_withdrawal::RULE,
    &access::untrusted_delegatecall::RULE,
    &arithmetic::integer_overflow::RULE,
    &arithmetic::precision_loss::RULE,
    &arithmetic::share_inflation::RULE,
    &arithmetic::unsafe_cast::RULE,
    &calls::failed_call_dos::RULE,
    &calls::gas_griefing::RULE,
    &calls::hardcoded_gas::RULE,
    &calls::locked_ether::RULE,
    &calls::msg_value_reuse::RULE,
    &calls::read_only_reentrancy::RULE,
    &calls::reentrancy::RULE,
    &calls::unbounded_loop::RULE,
    &calls::unchecked_call::RULE,
    &calls::unchecked_error_code::RULE,
    &calls::unchecked_token_result::RULE,
    &calls::unused_return::RULE,
    &chain::approval_race::RULE,
    &chain::order_dependence::RULE,
    &chain::private_data::RULE,
    &chain::strict_balance::RULE,
    &chain::time_dependence::RULE,
    &chain::weak_randomness::RULE,
    &hygiene::default_visibility::RULE,
    &hygiene::deprecated_feature::RULE,
    &hygiene::floating_pragma::RULE,
    &hygiene::outdated_compiler::RULE,
    &hygiene::state_default_visibility::RULE,
    &hygiene::unused_variable::RULE,
    &logic::assert_violation::RULE,
    &logic::constant_condition::RULE,
    &logic::direction_override::RULE,
    &logic::double_constructor::RULE,
    &logic::early_halt::RULE,
    &logic::incorrect_interface::RULE,
    &logic::no_effect::RULE,
    &logic::removal_in_loop::RULE,
    &logic::self_transfer::RULE,
    &logic::swapped_shift::RULE,
    &logic::typographical_error::RULE,
    &logic::writing_view::RULE,
    &markets::fee_on_transfer::RULE,
    &markets::incompatible_token::RULE,
    &markets::missing_deadline::RULE,
    &markets::missing_slippage::RULE,
    &markets::spot_price_oracle::RULE,
    &markets::stale_price::RULE,
    &signatures::hash_collision::RULE,
    &signatures::signature_malleability::RULE,
    &signatures::signature_replay::RULE,
    &signatures::zero_signer::RULE,
    &storage::arbitrary_jump::RULE,
    &storage::arbitrary_storage_write::RULE,
    &storage::incomplete_deletion::RULE,
    &storage::inheritance_order::RULE,
    &storage::lost_storage_write::RULE,
    &storage::shadowed_name::RULE,
    &storage::shadowed_state::RULE,
    &storage::uninitialized_state::RULE,
    &storage::uninitialized_storage_pointer::RULE,
];
