//! HTTP: who may ask, how much they may send, and stopping work whose asker has gone.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use realbm::Context;
use realbm_lesson::{Lesson, Problem, Reply};
use realbm_pages::Host;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::console::Console;

const MOST_BODY_BYTES: usize = 1 << 20;
const MOST_HEADER_BYTES: usize = 64 << 10;
const MOST_CONNECTIONS: usize = 64;
const MOST_JOBS: usize = 8;
const READ_TIME: Duration = Duration::from_secs(30);
const JSON: &str = "application/json";

const SAFETY_HEADERS: [(&str, &str); 5] = [
    // MathML carries some of its spacing in style attributes.
    (
        "content-security-policy",
        "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    ),
    ("cross-origin-resource-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-cache"),
];

struct Server {
    port: u16,
    lesson: Lesson,
    console: Console,
}

/// Answer requests until the process ends.
pub fn serve(listener: std::net::TcpListener, lesson: Lesson, console: Console) -> io::Result<()> {
    let server = Arc::new(Server { port: listener.local_addr()?.port(), lesson, console });
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(MOST_JOBS).build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // A client that gave up, or no descriptor to spare: both pass.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let _ = stream.set_nodelay(true);
            let server = Arc::clone(&server);
            tokio::spawn(async move {
                // A broken connection concerns nobody but its client.
                let _ = http1::Builder::new()
                    .timer(TokioTimer::new())
                    .header_read_timeout(READ_TIME)
                    .max_buf_size(MOST_HEADER_BYTES)
                    .serve_connection(TokioIo::new(stream), service_fn(|request| respond(&server, request)))
                    .await;
                drop(place);
            });
        }
        Ok(())
    })
}

async fn respond(
    server: &Arc<Server>,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let is_for_a_reader = request.method() != Method::POST;
    let (status, content_type, body) = match route(server, request).await {
        Ok((content_type, body)) => (StatusCode::OK, content_type, body),
        Err(Problem { status: StatusCode::NOT_FOUND, .. }) if is_for_a_reader => {
            let (content_type, page) = Host::Server.missing_page();
            (StatusCode::NOT_FOUND, content_type, page)
        }
        Err(Problem { status, message }) => {
            (status, JSON, serde_json::json!({ "error": message }).to_string().into_bytes())
        }
    };
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    for (name, value) in SAFETY_HEADERS.into_iter().chain([("content-type", content_type)]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

async fn route(server: &Arc<Server>, request: Request<Incoming>) -> Reply<(&'static str, Vec<u8>)> {
    admit(request.headers(), server.port)?;
    let path = request.uri().path().to_owned();
    match (request.method(), path.strip_prefix("/api/")) {
        (&Method::GET | &Method::HEAD, None) => {
            realbm_pages::find(&path).ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, &path))
        }
        (&Method::POST, Some(call)) => {
            let (call, body) = (call.to_owned(), read_json(request).await?);
            let (server, context) = (Arc::clone(server), server.console.silent_context());
            let _stop = StopOnDrop(context.clone());
            let job = tokio::task::spawn_blocking(move || server.lesson.answer(&call, &body, &context));
            let reply = job.await.map_err(|cause| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, cause))?;
            Ok((JSON, reply?))
        }
        (method, _) => Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, format!("{path} takes no {method}"))),
    }
}

/// hyper drops a request's future when its connection closes; this passes that on to the library.
struct StopOnDrop(Context);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Another site's page can reach 127.0.0.1 too: under its own host name, by DNS rebinding, or from its own origin.
fn admit(headers: &HeaderMap, port: u16) -> Reply<()> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let (name, asked_port) = host.split_once(':').unwrap_or((host, "80"));
    let own_host = matches!(name, "127.0.0.1" | "localhost") && asked_port == port.to_string();
    if own_host && headers.get_all(header::ORIGIN).iter().all(|origin| *origin == format!("http://{host}")) {
        return Ok(());
    }
    Err(Problem::new(
        StatusCode::FORBIDDEN,
        format!("the lesson answers only its own page, at http://127.0.0.1:{port}"),
    ))
}

async fn read_json(request: Request<Incoming>) -> Reply<Vec<u8>> {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    if !content_type.is_some_and(|content_type| content_type.as_bytes().starts_with(JSON.as_bytes())) {
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("the request must be {JSON}")));
    }
    let (mut body, mut kept, mut sent) = (request.into_body(), Vec::new(), 0usize);
    // What is over the limit is read and dropped, as a browser shows no reply to an upload that was cut off.
    let reading = async {
        while let Some(frame) = body.frame().await {
            let bytes = frame?.into_data().unwrap_or_default();
            sent = sent.saturating_add(bytes.len());
            if sent <= MOST_BODY_BYTES {
                kept.extend_from_slice(&bytes);
            }
        }
        hyper::Result::Ok(())
    };
    match tokio::time::timeout(READ_TIME, reading).await {
        _ if sent > MOST_BODY_BYTES => {
            Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "the request is larger than the limit of 1 MiB"))
        }
        Ok(Ok(())) => Ok(kept),
        Ok(Err(cause)) => Err(Problem::new(StatusCode::BAD_REQUEST, cause)),
        Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the request took too long to arrive")),
    }
}
