/// A server with one faulty tool, for the examples in the documentation.
async fn doc_server() -> (wiremock::MockServer, String) {
    use serde_json::{Value, json};

    let server = wiremock::MockServer::start().await;
    let respond = |request: &wiremock::Request| {
        let request: Value = request.body_json().unwrap_or_default();
        let schema = json!({ "type": "object", "properties": { "tags": { "type": "array" } } });
        let result = match request["method"].as_str() {
            Some("tools/list") => json!({ "tools": [{ "name": "tag_photo", "inputSchema": schema }] }),
            _ => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "photos", "version": "1" },
            }),
        };
        wiremock::ResponseTemplate::new(200)
            .set_body_json(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
    };
    wiremock::Mock::given(wiremock::matchers::method("POST")).respond_with(respond).mount(&server).await;
    let url = server.uri();
    (server, url)
}
