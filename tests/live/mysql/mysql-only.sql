CREATE TABLE account (
  email varchar(80) NOT NULL,
  region int NOT NULL,
  token char(36) DEFAULT (uuid()),
  UNIQUE KEY by_email (region, (lower(email))),
  UNIQUE KEY by_token (token DESC) INVISIBLE
);
