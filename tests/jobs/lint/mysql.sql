CREATE TABLE shop.orders (id int PRIMARY KEY, at datetime) ENGINE=InnoDB;
CREATE TABLE `other $db`.`it's "a" $(b) ``c`` \ ~ ’` (`*` text) ENGINE=InnoDB;
