import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The sample application of `make demo` and the manual. It takes more orders for each line of stdin, and runs until that closes. */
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

    static void takeOrders(int count) {
        for (int i = orders.size() + 1, end = i + count; i < end; i++) {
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
    }

    public static void main(String[] args) throws Exception {
        takeOrders(100_000);
        for (int c; (c = System.in.read()) >= 0; ) {
            if (c == '\n') takeOrders(10_000);
        }
    }
}
