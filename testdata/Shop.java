import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The sample application of `make demo`. It runs until stdin closes. */
public class Shop {
    enum Status { OPEN, PAID, SHIPPED }

    static final class Customer {
        String name;
        boolean member;
    }

    static final class Order {
        long id;
        Status status;
        Customer customer;
        List<String> items = new ArrayList<>();
    }

    static final Map<Long, Order> orders = new HashMap<>();
    static Order lastOrder;

    public static void main(String[] args) throws Exception {
        for (int i = 1; i <= 100_000; i++) {
            Order order = new Order();
            order.id = i;
            order.status = Status.values()[i % 3];
            order.customer = new Customer();
            order.customer.name = "customer-" + i;
            order.customer.member = i % 2 == 0;
            order.items.add("tea");
            order.items.add("scones");
            orders.put(order.id, order);
            lastOrder = order;
        }
        System.out.println("READY");
        while (System.in.read() >= 0) {}
    }
}
