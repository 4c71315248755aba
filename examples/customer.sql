CREATE TABLE `customer` (
  `id` int unsigned NOT NULL AUTO_INCREMENT,
  `Name` varchar(80) NOT NULL,
  `credit` decimal(10,2),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB;
