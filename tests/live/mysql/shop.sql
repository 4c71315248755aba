-- DDL that is valid on both MySQL and MariaDB.
CREATE TABLE `order line` (
  `order id` int(10) unsigned zerofill NOT NULL COMMENT 'The customer''s order',
  line smallint NOT NULL,
  sku varchar(40) NOT NULL,
  note text,
  `größe``s` enum('S', 'it''s', 'a,b', 'back\\slash') COMMENT 'Größe\nin two lines',
  price numeric(9, 2) NOT NULL,
  doubled decimal(10, 2) AS (price * 2) STORED,
  halved decimal(10, 2) AS (price / 2) VIRTUAL,
  added_at timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
  checksum binary(16) INVISIBLE,
  PRIMARY KEY (line, `order id`),
  UNIQUE KEY by_note (note(20)),
  UNIQUE KEY by_sku (sku, `order id`),
  KEY by_price (price)
) COMMENT 'One line of an order';

CREATE TABLE every_type (
  a bool, b mediumint, c bigint unsigned, d float, e float(40), f double(8, 2), g bit(9),
  h char(3), i national varchar(5), j tinytext, k longtext, l set('x', 'y'), m varbinary(7),
  n blob(70000), o date, p year, q time(6), r datetime, s json, t point, u geometrycollection
);

CREATE VIEW prices AS SELECT sku, price FROM `order line`;
