package io.tiercel.examples.demo;

import java.math.BigDecimal;

record Product(long id, String name, BigDecimal price, String description) {}
