//! The connection string keywords of ADO.NET, ODBC, JDBC and URL drivers, grouped by meaning.

use super::Driver;

/// The meaning of a connection string keyword, independent of the alias used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Keyword {
    Driver,
    Server,
    Port,
    Instance,
    Socket,
    Protocol,
    Database,
    User,
    Password,
    AccessToken,
    Domain,
    IntegratedSecurity,
    Authentication,
    CleartextPassword,
    PublicKeyRetrieval,
    ChannelBinding,
    Encrypt,
    SslMode,
    UseSsl,
    RequireSsl,
    TrustCertificate,
    VerifyCertificate,
    CaFile,
    CertificateName,
    ClientCertificate,
    ClientKey,
    LoginTimeout,
    QueryTimeout,
    ApplicationName,
    ApplicationIntent,
    MultiSubnetFailover,
    ServerOptions,
    /// A client tuning option that does not affect where or how lastrow connects.
    Ignored,
    /// An option that requests a connection method that lastrow does not implement.
    Unsupported,
}

/// The space-separated aliases of each keyword, in the form that `normalize_keyword` returns.
const ALIASES: &[(Keyword, &str)] = &[
    (Keyword::Driver, "driver provider"),
    (
        Keyword::Server,
        "server servername host hostname datasource address addr networkaddress",
    ),
    (Keyword::Port, "port portnumber"),
    (Keyword::Instance, "instance instancename"),
    (Keyword::Socket, "socket unixsocket socketpath localsocket"),
    (
        Keyword::Protocol,
        "protocol connectionprotocol networklibrary network net",
    ),
    (
        Keyword::Database,
        "database databasename initialcatalog dbname db",
    ),
    (Keyword::User, "user userid username uid"),
    (Keyword::Password, "password pwd passwd"),
    (Keyword::AccessToken, "accesstoken"),
    (Keyword::Domain, "domain"),
    (
        Keyword::IntegratedSecurity,
        "integratedsecurity trustedconnection",
    ),
    (
        Keyword::Authentication,
        "authentication authenticationscheme authenticator",
    ),
    (
        Keyword::CleartextPassword,
        "enablecleartextplugin allowcleartextpassword allowcleartextpasswords",
    ),
    (Keyword::PublicKeyRetrieval, "allowpublickeyretrieval"),
    (Keyword::ChannelBinding, "channelbinding"),
    (Keyword::Encrypt, "encrypt encryption useencryptionfordata"),
    (Keyword::SslMode, "sslmode"),
    (Keyword::UseSsl, "ssl usessl tls"),
    (Keyword::RequireSsl, "requiressl"),
    (Keyword::TrustCertificate, "trustservercertificate"),
    (
        Keyword::VerifyCertificate,
        "verifyservercertificate sslverifycert sslverifyidentity",
    ),
    (
        Keyword::CaFile,
        "sslca sslrootcert rootcertificate cacertificatefile serversslcert servercertificate \
         trustservercertificateca",
    ),
    (Keyword::CertificateName, "hostnameincertificate"),
    (Keyword::ClientCertificate, "sslcert"),
    (Keyword::ClientKey, "sslkey"),
    (
        Keyword::LoginTimeout,
        "connecttimeout connectiontimeout logintimeout timeout",
    ),
    (
        Keyword::QueryTimeout,
        "commandtimeout defaultcommandtimeout querytimeout readtimeout sockettimeout",
    ),
    (Keyword::ApplicationName, "applicationname appname app"),
    (Keyword::ApplicationIntent, "applicationintent"),
    (Keyword::MultiSubnetFailover, "multisubnetfailover"),
    (Keyword::ServerOptions, "options"),
    (
        Keyword::Ignored,
        "allowloadlocalinfile allowmultiqueries allowuservariables \
         allowzerodatetime asynchronousprocessing autocommit autoreconnect autotranslate \
         cacheprepstmts characterencoding characterset charset clientencoding collation \
         columnencryptionsetting compress connectioncollation connectionlifetime connectionreset \
         connectiontimezone connectretrycount connectretryinterval convertzerodatetime \
         currentlanguage currentschema defaultfetchsize enlist guidformat keepalive keepalives \
         language loadbalancetimeout loc marsconnection maximumpoolsize maxpoolsize \
         minimumpoolsize minpoolsize multipleactiveresultsets multistatements \
         nullcatalogmeanscurrent oldguids option packetsize parsetime persistsecurityinfo \
         poolblockingperiod pooling prepstmtcachesize prepstmtcachesqllimit responsebuffering \
         rewritebatchedstatements selectmethod sendstringparametersasunicode sendtimeasdatetime \
         servertimezone tcpkeepalive tdsversion timezone tinyint1isbit \
         transparentnetworkipresolution treattinyasboolean typesystemversion useaffectedrows \
         usecompression usecursorfetch usejdbccomplianttimezoneshift uselegacydatetimecode \
         usentlmv2 useserverprepstmts useunicode workstationid wsid yearisdatetype \
         zerodatetimebehavior",
    ),
    (
        Keyword::Unsupported,
        "attachdbfilename certificatefile certificatepassword clientcertificatekeystoreurl \
         createdatabaseifnotexist dsn enabledtlsprotocols failoverpartner filedsn hostaddr \
         passfile pipe pipename serverspn service socketfactory sslcipher sslcrl sslfactory \
         sslpassword sslprotocol targetsessionattrs tlsversion tlsversions \
         trustcertificatekeystoreurl truststore truststorepassword userinstance",
    ),
];

impl Keyword {
    /// Returns the keyword that has `name` as an alias, if any.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = normalize_keyword(name);
        let has_name = |aliases: &str| aliases.split(' ').any(|alias| alias == name);
        let entry = ALIASES.iter().find(|(_, aliases)| has_name(aliases));
        entry.map(|(keyword, _)| *keyword)
    }

    /// Returns whether the keyword's value is a password or a token.
    pub fn is_secret(self) -> bool {
        matches!(self, Self::Password | Self::AccessToken)
    }

    /// Returns whether `driver` supports this keyword.
    pub fn is_supported_by(self, driver: Driver) -> bool {
        match self {
            Self::Instance
            | Self::AccessToken
            | Self::Domain
            | Self::IntegratedSecurity
            | Self::Authentication
            | Self::CertificateName
            | Self::ApplicationIntent
            | Self::MultiSubnetFailover => driver == Driver::SqlServer,
            Self::Socket | Self::SslMode | Self::ClientCertificate | Self::ClientKey => {
                driver != Driver::SqlServer
            }
            Self::CleartextPassword | Self::PublicKeyRetrieval => driver == Driver::MySql,
            Self::ChannelBinding | Self::ServerOptions => driver == Driver::Postgres,
            _ => true,
        }
    }
}

/// Returns `name` in lower case without separators, so that `Trust Server Certificate` and
/// `trust_server_certificate` compare equal.
pub fn normalize_keyword(name: &str) -> String {
    let is_separator = |c: char| c.is_whitespace() || matches!(c, '_' | '-' | '+');
    name.replace(is_separator, "").to_ascii_lowercase()
}
