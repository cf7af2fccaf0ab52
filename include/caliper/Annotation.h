/* C++: annotations that end with their scope. */
#ifndef RANKTAP_ANNOTATION_H
#define RANKTAP_ANNOTATION_H

#include "cali.h"
#include "common/Variant.h"

/* Programs include this from inside extern "C". */
extern "C++" {
/* Programs written for Caliper get all of these from its headers, and come to rely on that. */
#include <iostream>
#include <map>
#include <string>
#include <utility>

namespace cali {

typedef std::map<std::string, std::string> config_map_t;

/* Not served. */
RANKTAP_MEMBER inline cali_id_t create_channel(const char *name, int flags, const config_map_t &) {
    return cali_create_channel(name, flags, nullptr);
}

/* The name may be a temporary: the end does not look at it. */
class ScopeAnnotation {
public:
    RANKTAP_MEMBER explicit ScopeAnnotation(const char *name) { CALI_MARK_BEGIN(name); }
    ScopeAnnotation(const ScopeAnnotation &) = delete;
    ScopeAnnotation &operator=(const ScopeAnnotation &) = delete;
    RANKTAP_MEMBER ~ScopeAnnotation() {
        if (ranktap_is_idle())
            ranktap_idle.depth--;
        else
            ranktap_end_scope();
    }
};

class Function : ScopeAnnotation {
public:
    RANKTAP_MEMBER Function(const char *name) : ScopeAnnotation(name) {}
    RANKTAP_MEMBER ~Function() {}
};

class Loop {
public:
    class Iteration {
    public:
        RANKTAP_MEMBER explicit Iteration(int64_t number) { ranktap_begin_iteration(number); }
        RANKTAP_MEMBER Iteration(Iteration &&other) noexcept : open(other.open) {
            other.open = false;
        }
        RANKTAP_MEMBER ~Iteration() {
            if (open)
                ranktap_end_iteration();
        }

    private:
        bool open = true;
    };

    RANKTAP_MEMBER Loop(const char *name) { ranktap_begin_loop(name); }
    RANKTAP_MEMBER Loop(Loop &&other) noexcept : open(other.open) { other.open = false; }
    RANKTAP_MEMBER ~Loop() { end(); }

    RANKTAP_MEMBER Iteration iteration(int64_t number) const { return Iteration(number); }

    RANKTAP_MEMBER void end() {
        if (open)
            ranktap_end_loop();
        open = false;
    }

private:
    bool open = true;
};

/* An attribute, whose type is that of its first value. */
class Annotation {
public:
    typedef std::map<const char *, Variant> MetadataListType;

    class Guard {
    public:
        RANKTAP_MEMBER Guard(Annotation &begun) : attribute(begun.attribute) {}
        Guard(const Guard &) = delete;
        Guard &operator=(const Guard &) = delete;
        RANKTAP_MEMBER ~Guard() { cali_end(attribute); }

    private:
        cali_id_t attribute;
    };
    typedef Guard AutoScope;

    RANKTAP_MEMBER Annotation(const char *name, int properties = CALI_ATTR_DEFAULT)
        : attribute(cali_create_attribute(name, CALI_TYPE_INV, properties)) {}
    RANKTAP_MEMBER Annotation(const char *name, const MetadataListType &,
                              int properties = CALI_ATTR_DEFAULT)
        : Annotation(name, properties) {}

    RANKTAP_MEMBER Annotation &begin(const Variant &value = Variant(true)) {
        ranktap_begin_value(attribute, value.c_variant());
        return *this;
    }
    RANKTAP_MEMBER Annotation &begin(cali_attr_type type, const void *value, size_t bytes) {
        return begin(Variant(type, value, bytes));
    }
    RANKTAP_MEMBER Annotation &set(const Variant &value) {
        ranktap_set_value(attribute, value.c_variant());
        return *this;
    }
    RANKTAP_MEMBER Annotation &set(cali_attr_type type, const void *value, size_t bytes) {
        return set(Variant(type, value, bytes));
    }
    RANKTAP_MEMBER void end() { cali_end(attribute); }

private:
    cali_id_t attribute;
};

} // namespace cali
}

#define RANKTAP_PASTE(left, right) left##right
#define RANKTAP_NAME_BY_LINE(prefix, line) RANKTAP_PASTE(prefix, line)

#define CALI_CXX_MARK_FUNCTION \
    ::cali::Function RANKTAP_NAME_BY_LINE(ranktap_function_, __LINE__)(__func__)
#define CALI_CXX_MARK_SCOPE(name) \
    ::cali::ScopeAnnotation RANKTAP_NAME_BY_LINE(ranktap_scope_, __LINE__)(name)
#define CALI_CXX_MARK_LOOP_BEGIN(loop, name) ::cali::Loop ranktap_loop_##loop(name)
#define CALI_CXX_MARK_LOOP_END(loop) ranktap_loop_##loop.end()
#define CALI_CXX_MARK_LOOP_ITERATION(loop, number) \
    ::cali::Loop::Iteration ranktap_iteration_##loop(static_cast<int64_t>(number))

#endif
