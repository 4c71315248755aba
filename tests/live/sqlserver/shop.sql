-- DDL that SQL Server and Babelfish report identically: lower-case names and explicit scales.
CREATE SCHEMA sales
GO
CREATE TYPE dbo.sku FROM nvarchar(20) NOT NULL
GO
CREATE TABLE sales.[order line] (
  [order id] int NOT NULL,
  line smallint NOT NULL,
  dropped int NULL,
  sku dbo.sku NOT NULL,
  [größe] nchar(2) NULL,
  price decimal(9, 2) NOT NULL,
  doubled AS CAST(price * 2 AS decimal(10, 2)) PERSISTED,
  CONSTRAINT order_line_key PRIMARY KEY (line, [order id])
)
GO
ALTER TABLE sales.[order line] DROP COLUMN dropped
CREATE UNIQUE INDEX by_sku ON sales.[order line] (sku, [order id]) INCLUDE (price)
CREATE INDEX by_price ON sales.[order line] (price)
GO
CREATE TABLE dbo.every_type (
  a bit NULL, b tinyint NULL, c bigint NULL, d numeric(38, 10) NULL, e money NULL,
  f smallmoney NULL, g real NULL, h float NULL, i char(3) NULL, j varchar(8000) NULL,
  k varchar(max) NULL, l nvarchar(4000) NULL, m nvarchar(max) NULL, n text NULL, o ntext NULL,
  p binary(4) NULL, q varbinary(max) NULL, r image NULL, s date NULL, t time(0) NULL,
  u smalldatetime NULL, v datetime NULL, w datetime2(3) NULL, x datetimeoffset(6) NULL,
  y uniqueidentifier NOT NULL UNIQUE, z xml NULL, variant sql_variant NULL, owner sysname NOT NULL
)
GO
CREATE TABLE dbo.sysdiagrams (diagram_id int NOT NULL PRIMARY KEY)
GO
CREATE VIEW sales.prices AS SELECT sku, price FROM sales.[order line]
GO
EXEC sp_addextendedproperty 'MS_Description', N'One line of an order',
  'SCHEMA', 'sales', 'TABLE', 'order line'
EXEC sp_addextendedproperty 'MS_Description', N'The customer''s price in €',
  'SCHEMA', 'sales', 'TABLE', 'order line', 'COLUMN', 'price'
EXEC sp_addextendedproperty 'Owner', N'Not a comment',
  'SCHEMA', 'dbo', 'TABLE', 'every_type'
GO
