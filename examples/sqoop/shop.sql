CREATE DATABASE shop;
USE shop;

CREATE TABLE `offer` (
  `id` int NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `title` varchar(100),
  `price` decimal(10,2),
  `withdrawn` tinyint(1),
  `modified_at` timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
);

CREATE TABLE `payment` (
  `id` bigint NOT NULL AUTO_INCREMENT PRIMARY KEY,
  `offer_id` int NOT NULL,
  `receipt` blob
);

CREATE TABLE `country` (
  `code` char(2) NOT NULL PRIMARY KEY,
  `name` varchar(60) NOT NULL
);

CREATE TABLE `customer` (
  `id` int NOT NULL PRIMARY KEY,
  `name` varchar(100),
  `address` text,
  `modified_at` datetime
);

CREATE TABLE `supplier` (
  `id` int NOT NULL PRIMARY KEY,
  `name` varchar(100),
  `modified_at` datetime NOT NULL
);
