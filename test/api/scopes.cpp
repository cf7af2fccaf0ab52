// The C++ interface, included as C libraries do.
extern "C" {
#include <caliper/cali-manager.h>
}

static void step(int number) {
    CALI_CXX_MARK_FUNCTION;
    CALI_CXX_MARK_SCOPE(("part " + std::to_string(number % 2)).c_str());
}

int main() {
    cali::ConfigManager kept;
    cali::ConfigManager::argmap_t extras;
    {
        cali::ConfigManager first;
        first.add("output=run.cali,steps=3", extras);
        first.add("spot");
        first.start();
        kept = first;
    }
    cali::Annotation("answer", CALI_ATTR_GLOBAL).set(2.5);
    {
        cali::Annotation::Guard guard(cali::Annotation("level", CALI_ATTR_NESTED).begin(4));
        CALI_CXX_MARK_LOOP_BEGIN(steps, "steps");
        for (int i = 0; i < std::stoi(extras.at("steps")); i++) {
            CALI_CXX_MARK_LOOP_ITERATION(steps, i);
            step(i);
        }
        CALI_CXX_MARK_LOOP_END(steps);
    }
    kept.flush();
    std::cout << extras.size() << kept.error() << kept.check("spot)").empty() << '\n';
}
