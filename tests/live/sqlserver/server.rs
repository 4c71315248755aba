//! A mock SQL Server on loopback, which the real client connects to.

use std::io::{Error, Read, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::tds::{self, Login};
use super::{ntlm, recording};

/// Returns the response tokens for a login and a SQL batch.
type QueryHandler = Box<dyn Fn(&Login, &str) -> Vec<u8> + Send>;

/// The configuration of a mock server.
pub struct MockServer {
    /// The TLS configuration, or `None` if the server does not support TLS.
    pub tls: Option<Arc<ServerConfig>>,
    /// Whether the TLS handshake precedes PRELOGIN, as in TDS 8.0.
    pub starts_with_tls: bool,
    /// The tokens sent in response to a login.
    pub login_response: Vec<u8>,
    /// The handler of SQL batches.
    pub query_handler: QueryHandler,
}

impl Default for MockServer {
    /// Returns a server that accepts every login, has no TLS, and replays the Babelfish recording.
    fn default() -> Self {
        Self {
            tls: None,
            starts_with_tls: false,
            login_response: tds::build_done_token(),
            query_handler: Box::new(|_, sql| answer_query(sql)),
        }
    }
}

/// A handle to a started mock server.
pub struct RunningServer {
    /// The TCP port on loopback.
    pub port: u16,
    login_receiver: Receiver<Login>,
}

impl RunningServer {
    /// Returns the logins received since the previous call.
    pub fn take_logins(&self) -> Vec<Login> {
        self.login_receiver.try_iter().collect()
    }

    /// Returns an ADO.NET connection string for this server, followed by `extra_keywords`.
    pub fn build_ado_string(&self, extra_keywords: &str) -> String {
        format!(
            "Server=127.0.0.1,{};User Id=etl;Password=s3cret;{extra_keywords}",
            self.port
        )
    }
}

impl MockServer {
    /// Starts the server on a free loopback port, and returns its handle.
    pub fn start(self) -> RunningServer {
        self.start_with_listener(crate::live::transport::bind_free_port().0)
    }

    /// Starts the server on `listener`, and returns its handle.
    pub fn start_with_listener(self, listener: TcpListener) -> RunningServer {
        let port = listener.local_addr().unwrap().port();
        let (sender, login_receiver) = channel();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // Every session ends with an I/O error when the client disconnects.
                let _ = self.handle_connection(client, &sender);
            }
        });
        RunningServer {
            port,
            login_receiver,
        }
    }

    fn handle_connection(&self, mut client: TcpStream, logins: &Sender<Login>) -> Result<()> {
        client.set_nodelay(true)?;
        let Some(config) = &self.tls else {
            self.handle_prelogin(&mut client)?;
            return self.handle_session(client, logins);
        };
        let mut tls = ServerConnection::new(config.clone()).map_err(Error::other)?;
        if self.starts_with_tls {
            let mut client = StreamOwned::new(tls, client);
            self.handle_prelogin(&mut client)?;
            return self.handle_session(client, logins);
        }
        self.handle_prelogin(&mut client)?;
        // Before TDS 8.0, the TLS handshake is wrapped in PRELOGIN packets.
        while tls.is_handshaking() {
            tls.read_tls(&mut &tds::receive_message(&mut client)?.1[..])?;
            tls.process_new_packets().map_err(Error::other)?;
            let mut response = Vec::new();
            while tls.wants_write() {
                tls.write_tls(&mut response)?;
            }
            tds::send_message(&mut client, tds::PRELOGIN, &response)?;
        }
        self.handle_session(StreamOwned::new(tls, client), logins)
    }

    fn handle_prelogin(&self, client: &mut (impl Read + Write)) -> Result<()> {
        tds::receive_message(client)?;
        tds::send_message(
            client,
            tds::REPLY,
            &tds::build_prelogin_response(self.tls.is_some()),
        )
    }

    fn handle_session(&self, mut client: impl Read + Write, logins: &Sender<Login>) -> Result<()> {
        let mut login = Login::parse(tds::receive_message(&mut client)?.1);
        if login.starts_ntlm {
            tds::send_message(
                &mut client,
                tds::REPLY,
                &tds::build_token(0xED, &ntlm::build_challenge()),
            )?;
            match ntlm::authenticate_user(&tds::receive_message(&mut client)?.1, "s3cret") {
                Some(user) => login.user = user,
                None => {
                    return tds::send_message(
                        &mut client,
                        tds::REPLY,
                        &tds::build_error_response(18452, "Login failed"),
                    );
                }
            }
        }
        // A test that does not inspect logins may have dropped the receiver.
        let _ = logins.send(login.clone());
        tds::send_message(&mut client, tds::REPLY, &self.login_response)?;
        loop {
            let sql = tds::parse_batch_sql(&tds::receive_message(&mut client)?.1);
            tds::send_message(&mut client, tds::REPLY, &(self.query_handler)(&login, &sql))?;
        }
    }
}

/// Returns the recorded answer to `sql`. For the two queries that the recording lacks, it reports
/// UTC and no column sets.
pub fn answer_query(sql: &str) -> Vec<u8> {
    if sql.contains("TZOFFSET") {
        tds::build_result_set("0")
    } else if sql.contains("is_column_set") {
        tds::build_result_set("")
    } else {
        recording::replay_response(sql)
    }
}
