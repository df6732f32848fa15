//! Where source may go. Every address here leads to a recording server on loopback.

use super::*;

const ALL: &str = "ai-rag,ai-audit";

fn bank() -> Tree {
    Tree::of(&[("Bank.sol", BANK)])
}

fn saw_source(server: &Server) -> bool {
    server.requests().iter().any(|request| request.body.contains("withdraw"))
}

#[test]
fn a_cloud_model_is_refused_by_name_and_by_alias() {
    let server = Server::with_model(no);
    for name in ["big:cloud", "big:120b-CLOUD"] {
        assert_status(&audit(&bank(), &server, ALL, &["--model", name]), "ai-audit", "skipped", "Ollama's cloud");
        assert_status(
            &audit(&bank(), &server, ALL, &["--embedding-model", name]),
            "ai-rag",
            "skipped",
            "Ollama's cloud",
        );
    }
    assert!(server.requests().is_empty(), "even asking about such a name goes to the cloud");

    let through_v1 = server.url() + "/v1";
    for more in [&[][..], &["--allow-remote", "model"], &["--model-url", &through_v1]] {
        let run = audit(&bank(), &server, ALL, &[&["--model", "FAR"], more].concat());
        assert_status(&run, "ai-audit", "skipped", "Ollama's cloud");
    }
    assert!(!saw_source(&server));

    assert_noted(&audit(&bank(), &server, ALL, &["--embedding-model", "far"]).json(), "ai-rag", "Ollama's cloud");
    assert!(saw_source(&server) && server.requests().iter().all(|request| !request.body.contains("\"far")));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::with_model(no);
    for (path, status) in [("/api/version", "skipped"), ("/api/chat", "failed")] {
        let url = elsewhere.url() + path;
        let server = Server::start(move |it| if it.path == path { Reply::Redirect(url.clone()) } else { about(it) });
        assert_status(&audit(&bank(), &server, ALL, &[]), "ai-audit", status, "redirects elsewhere");
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn no_proxy_is_used() {
    let (server, proxy) = (Server::with_model(no), Server::with_model(no));
    let tree = bank();
    let mut audit = command(&tree, &server, &["audit", "--only", ALL]);
    for name in ["http_proxy", "https_proxy", "all_proxy"] {
        audit.env(name, proxy.url()).env(name.to_uppercase(), proxy.url());
    }
    Run::of(audit.env_remove("no_proxy").env_remove("NO_PROXY")).assert_told(0, &[]);
    assert!(saw_source(&server) && proxy.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn another_host_needs_the_users_word_and_is_recorded() {
    let (tree, server) = (bank(), Server::with_model(no));
    // The system reads this as 127.0.0.1, and MIESC as a name that it cannot vouch for.
    let url = format!("http://127.1:{}", server.port);
    let run = |args: &[&str]| audit(&tree, &server, ALL, &[&["--model-url", &url], args].concat());
    assert_status(&run(&[]), "ai-audit", "skipped", "--allow-remote model");
    assert_status(&run(&["--allow-remote", "certora"]), "ai-audit", "skipped", "--allow-remote model");
    assert_status(&run(&["--allow-remote", "model", "--offline"]), "ai-audit", "skipped", "--offline");
    let mut by_variable = command(&tree, &server, &["model-check"]);
    Run::of(by_variable.env_remove("MIESC_MODEL_URL").env("OLLAMA_HOST", &url))
        .assert_told(2, &["--allow-remote model"]);
    assert!(server.requests().is_empty());

    let allowed = run(&["--allow-remote", "model"]);
    assert!(saw_source(&server) && allowed.json()["provenance"]["model"]["remote"] == true);
    tree.write("report.json", &allowed.stdout);
    assert!(tree.run(&["report", "report.json", "--format", "markdown"]).stdout.contains("source left this machine"));
}

#[test]
fn the_audited_tree_names_no_server_and_no_documents_outside_itself() {
    let (tree, server) = (bank(), Server::with_model(no));
    for (setting, words) in [
        (format!("model-url = '{}'", server.url()), "`model-url` is an address"),
        ("allow-remote = 'model'".to_owned(), "`allow-remote` is for you to say"),
        ("knowledge = '..'".to_owned(), "`knowledge` leads outside"),
    ] {
        tree.write("miesc.toml", setting);
        audit(&tree, &server, ALL, &[]).assert_told(2, &[words]);
    }
    assert!(server.requests().is_empty());
}
