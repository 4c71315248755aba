CREATE TABLE [dbo].[Orders] (id int PRIMARY KEY, version rowversion)
GO
CREATE TABLE [Sales].[it's "a" $b `c` \ ~ ’] (id int PRIMARY KEY)
GO
