//! The standards of tokens and vaults that build on or resemble ERC-20.

use super::Duty::{AsksRecipient, Emits};
use super::{Standard, StandardFunction, erc20, event, function, view};

pub const TOKEN_STANDARDS: [Standard; 4] = [erc20::STANDARD, ERC721, ERC1155, ERC4626];

pub const OWNER_OF: StandardFunction = view("ownerOf", &["uint256"], "address");
pub(super) const ON_ERC721_RECEIVED: StandardFunction =
    function("onERC721Received", &["address", "address", "uint256", "bytes"], "bytes4", &[]);

const ERC721: Standard = Standard {
    name: "ERC-721",
    functions: &[
        view("balanceOf", &["address"], "uint256"),
        OWNER_OF,
        view("getApproved", &["uint256"], "address"),
        view("isApprovedForAll", &["address", "address"], "bool"),
        view("supportsInterface", &["bytes4"], "bool"),
        function("transferFrom", &["address", "address", "uint256"], "", &[Emits("Transfer")]),
        function(
            "safeTransferFrom",
            &["address", "address", "uint256"],
            "",
            &[Emits("Transfer"), AsksRecipient("onERC721Received")],
        ),
        function(
            "safeTransferFrom",
            &["address", "address", "uint256", "bytes"],
            "",
            &[Emits("Transfer"), AsksRecipient("onERC721Received")],
        ),
        function("approve", &["address", "uint256"], "", &[Emits("Approval")]),
        function("setApprovalForAll", &["address", "bool"], "", &[Emits("ApprovalForAll")]),
    ],
    events: &[
        event("Transfer", "address,address,uint256", 3),
        event("Approval", "address,address,uint256", 3),
        event("ApprovalForAll", "address,address,bool", 2),
    ],
};

/// Its event `URI` is optional.
const ERC1155: Standard = Standard {
    name: "ERC-1155",
    functions: &[
        view("balanceOf", &["address", "uint256"], "uint256"),
        view("balanceOfBatch", &["address[]", "uint256[]"], "uint256[]"),
        view("isApprovedForAll", &["address", "address"], "bool"),
        view("supportsInterface", &["bytes4"], "bool"),
        function(
            "safeTransferFrom",
            &["address", "address", "uint256", "uint256", "bytes"],
            "",
            &[Emits("TransferSingle"), AsksRecipient("onERC1155Received")],
        ),
        function(
            "safeBatchTransferFrom",
            &["address", "address", "uint256[]", "uint256[]", "bytes"],
            "",
            &[Emits("Transfer"), AsksRecipient("onERC1155")],
        ),
        function("setApprovalForAll", &["address", "bool"], "", &[Emits("ApprovalForAll")]),
    ],
    events: &[
        event("TransferSingle", "address,address,address,uint256,uint256", 3),
        event("TransferBatch", "address,address,address,uint256[],uint256[]", 3),
        event("ApprovalForAll", "address,address,bool", 2),
    ],
};

const ERC4626: Standard = Standard {
    name: "ERC-4626",
    functions: &[
        view("asset", &[], "address"),
        view("totalAssets", &[], "uint256"),
        view("convertToShares", &["uint256"], "uint256"),
        view("convertToAssets", &["uint256"], "uint256"),
        view("maxDeposit", &["address"], "uint256"),
        view("maxMint", &["address"], "uint256"),
        view("maxWithdraw", &["address"], "uint256"),
        view("maxRedeem", &["address"], "uint256"),
        view("previewDeposit", &["uint256"], "uint256"),
        view("previewMint", &["uint256"], "uint256"),
        view("previewWithdraw", &["uint256"], "uint256"),
        view("previewRedeem", &["uint256"], "uint256"),
        function("deposit", &["uint256", "address"], "uint256", &[Emits("Deposit")]),
        function("mint", &["uint256", "address"], "uint256", &[Emits("Deposit")]),
        function("withdraw", &["uint256", "address", "address"], "uint256", &[Emits("Withdraw")]),
        function("redeem", &["uint256", "address", "address"], "uint256", &[Emits("Withdraw")]),
    ],
    events: &[
        event("Deposit", "address,address,uint256,uint256", 2),
        event("Withdraw", "address,address,address,uint256,uint256", 3),
    ],
};
