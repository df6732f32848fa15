# Patterns that need no compiler. `metadata.weakness` is a catalog id, and `metadata.at-most` lowers its severity for a
# pattern that cannot see enough to be sure.
rules:
  - id: write-after-ether-call
    languages: [solidity]
    severity: WARNING
    message: This call sends ether, and the caller's entry in a mapping is updated only afterwards
    metadata: { weakness: reentrancy, at-most: Low }
    patterns:
      - pattern-either:
          - pattern: |
              (bool $OK, ) = $TO.call{value: $AMOUNT}(...);
              ...
              $BOOKS[msg.sender] = $NEW;
          - pattern: |
              (bool $OK, ) = $TO.call{value: $AMOUNT}(...);
              ...
              $BOOKS[msg.sender] -= $NEW;
          - pattern: |
              require($TO.call.value($AMOUNT)(...));
              ...
              $BOOKS[msg.sender] = $NEW;
          - pattern: |
              if ($TO.call.value($AMOUNT)(...)) { ... $BOOKS[msg.sender] -= $NEW; }
      - focus-metavariable: $TO

  - id: origin-as-authority
    languages: [solidity]
    severity: WARNING
    message: Access depends on tx.origin, which any contract that the victim calls can borrow
    metadata: { weakness: tx-origin }
    patterns:
      - pattern-either:
          - pattern: require(tx.origin == $WHO, ...)
          - pattern: require($WHO == tx.origin, ...)
      - metavariable-regex: { metavariable: $WHO, regex: '^(?!msg\.sender$|_msgSender\(\)$)' }

  - id: swap-without-minimum
    languages: [solidity]
    severity: WARNING
    message: This swap accepts any amount in return, so it can be sandwiched
    metadata: { weakness: missing-slippage }
    pattern-either:
      - pattern: $ROUTER.swapExactTokensForTokens($IN, 0, ...)
      - pattern: $ROUTER.swapExactTokensForETH($IN, 0, ...)
      - pattern: $ROUTER.swapExactTokensForTokensSupportingFeeOnTransferTokens($IN, 0, ...)
      - pattern: $ROUTER.swapExactTokensForETHSupportingFeeOnTransferTokens($IN, 0, ...)
      - pattern: $POOL.exchange($FROM, $TO, $IN, 0)
      - pattern: $POOL.exchange_underlying($FROM, $TO, $IN, 0)
      - pattern: $POOL.remove_liquidity_one_coin($IN, $COIN, 0)

  - id: deadline-is-now
    languages: [solidity]
    severity: INFO
    message: The deadline is the time of whichever block takes the transaction, so it never expires
    metadata: { weakness: missing-deadline }
    patterns:
      - pattern: $ROUTER.$TRADE(..., block.timestamp)
      - metavariable-regex: { metavariable: $TRADE, regex: "^(swap(Exact|Tokens|ETH)|addLiquidity|removeLiquidity)" }

  - id: price-without-age
    languages: [solidity]
    severity: WARNING
    message: This call gives a price without its time, so a stale one cannot be told from a fresh one
    metadata: { weakness: stale-price }
    pattern-either:
      - pattern: $FEED.latestAnswer()
      - pattern: $FEED.getPriceUnsafe(...)
      - pattern: $FEED.getEmaPriceUnsafe(...)

  - id: pool-spot-price
    languages: [solidity]
    severity: INFO
    message: A flash loan can move this figure within one transaction, so nothing should be valued by it
    metadata: { weakness: spot-price-oracle, at-most: Low }
    pattern-either:
      - pattern: $POOL.slot0()
      - pattern: $POOL.get_virtual_price()

  - id: chain-data-as-dice
    languages: [solidity]
    severity: WARNING
    message: A hash of block data is used as a random number, but anyone can compute it in the same block
    metadata: { weakness: weak-randomness, at-most: Medium }
    patterns:
      - pattern: $SEED % $RANGE
      - metavariable-regex:
          metavariable: $SEED
          regex: '(?s).*(blockhash\(|(keccak256|sha3|sha256)\(.*\b(block\.(timestamp|difficulty|prevrandao|coinbase|number)|now)\b)'

  - id: unchecked-signer
    languages: [solidity]
    severity: INFO
    message: ecrecover accepts two forms of each signature, and gives address zero for a bad one
    metadata: { weakness: signature-malleability, at-most: Informational }
    pattern: ecrecover(...)

  - id: delegate-to-argument
    languages: [solidity]
    severity: WARNING
    message: The caller of this function chooses the code that runs on the contract's storage
    metadata: { weakness: untrusted-delegatecall, at-most: Medium }
    patterns:
      - pattern-either:
          - pattern-inside: function $F(..., address $TARGET, ...) public { ... }
          - pattern-inside: function $F(..., address $TARGET, ...) external { ... }
      - pattern: $TARGET.delegatecall(...)

  - id: value-in-loop
    languages: [solidity]
    severity: INFO
    message: Each round of this loop passes on the same msg.value
    metadata: { weakness: msg-value-reuse, at-most: Low }
    patterns:
      - pattern-inside: for (...) { ... }
      - pattern: "$CALLEE{value: msg.value}(...)"
